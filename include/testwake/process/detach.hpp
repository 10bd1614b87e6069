// The start of a small process that outlives testwake.
#pragma once

namespace testwake::process {

// For a child that has just been forked. It ends that child, and returns in a grandchild whose only
// descriptor is the socket, as its standard input. That holds no pipe, lock or folder of
// testwake's, so nothing waits for it.
void detach(int socket);

}  // namespace testwake::process
