#include "sds/config.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sds/error.h"

namespace sds {
namespace {

std::string env(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string config_folder() {
#if defined(_WIN32)
  return env("APPDATA");
#elif defined(__APPLE__)
  return env("HOME") + "/Library/Application Support";
#else
  return env("XDG_CONFIG_HOME", env("HOME") + "/.config");
#endif
}

Config read_profile(const std::string& name) {
  const std::string path = env("SDS_PROFILE_FILE", config_folder() + "/sds/profiles.json");
  try {
    std::ifstream file(path);
    const auto profiles = file ? nlohmann::json::parse(file) : nlohmann::json::object();
    if (!profiles.contains(name)) {
      throw UnauthenticatedError("no key: there is no profile \"" + name + "\" in " + path +
                                 "; set SDS_KEY_ID and SDS_SECRET");
    }
    const auto& saved = profiles[name];
    return {saved.value("endpoint", Config().endpoint), saved.value("key_id", ""), saved.value("secret", ""),
            saved.value("ca_file", "")};
  } catch (const nlohmann::json::exception&) {  // its message would quote the secrets
    throw InvalidError("cannot read the profiles in " + path + ": it is not a JSON object of profiles");
  }
}

}  // namespace

Config Config::load(std::string profile) {
  if (env("SDS_KEY_ID").empty() != env("SDS_SECRET").empty())
    throw InvalidError("set both SDS_KEY_ID and SDS_SECRET, or neither");
  if (profile.empty()) profile = env("SDS_PROFILE", env("SDS_KEY_ID").empty() ? "default" : "");
  const Config saved = profile.empty() ? Config() : read_profile(profile);
  return {env("SDS_ENDPOINT", saved.endpoint), env("SDS_KEY_ID", saved.key_id), env("SDS_SECRET", saved.secret),
          env("SDS_CA_FILE", saved.ca_file)};
}

}  // namespace sds
