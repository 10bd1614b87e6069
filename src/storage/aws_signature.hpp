// AWS Signature Version 4, for S3. libcurl has its own, but before 7.86 it leaves the session token
// and the body's digest unsigned, which S3 refuses.
#pragma once

#include <ctime>

#include "aws_settings.hpp"

namespace testwake::storage {

// The headers that sign a request. `address` is a whole URL with a path and no query.
Strings signed_headers(const AwsSettings& aws, std::string_view method, std::string_view address,
                       std::string_view body, std::time_t now);

}  // namespace testwake::storage
