"""The property test of "never a false green". See docs/development/testing.md."""
