// Which server a client talks to, and as whom.
#pragma once

#include <chrono>
#include <string>

namespace sds {

struct Config {
  std::string endpoint = "http://127.0.0.1:8420";
  std::string key_id;
  std::string secret;
  /// A PEM file of certificate authorities to trust in place of the system's.
  std::string ca_file;
  /// How long a call may take with its retries.
  std::chrono::milliseconds timeout{30'000};
  /// How often a call is tried. Throttled attempts do not count, but 1 turns all retries off.
  int max_attempts = 8;

  /// Reads the SDS_ variables of the environment, and takes what they leave open from a profile.
  static Config load(std::string profile = "");
};

}  // namespace sds
