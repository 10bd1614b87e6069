#include "testwake/model/related.hpp"

namespace testwake {

std::vector<const Related::Hop*> Related::chain_of(const Test& test) const {
  std::vector<const Hop*> chain;
  for (std::optional<size_t> at = test.first_hop; at; at = hops[*at].next) {
    chain.push_back(&hops[*at]);
  }
  return chain;
}

Strings Related::describe_chain(const Test& test) const {
  Strings steps;
  for (const Hop* hop : chain_of(test)) {
    if (!hop->next) break;
    steps.push_back(hop->place.describe() + ' ' + hop->how + ' ' + hops[*hop->next].place.file);
  }
  return steps;
}

}  // namespace testwake
