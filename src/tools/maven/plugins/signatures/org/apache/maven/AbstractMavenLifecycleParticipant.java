package org.apache.maven;

import org.apache.maven.execution.MavenSession;

/** The files under signatures are only compiled against, so that no Maven has to be found first. */
public abstract class AbstractMavenLifecycleParticipant {
  public void afterProjectsRead(MavenSession session) {}

  public void afterSessionEnd(MavenSession session) {}
}
