package org.apache.maven.execution;

public interface MojoExecutionListener {
  void beforeMojoExecution(MojoExecutionEvent event);

  void afterMojoExecutionSuccess(MojoExecutionEvent event);

  void afterExecutionFailure(MojoExecutionEvent event);
}
