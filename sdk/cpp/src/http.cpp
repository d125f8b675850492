#include "http.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <map>
#include <regex>
#include <span>

#include "rpc.h"

namespace sds::detail {
namespace {

constexpr std::size_t max_request_bytes = 512 << 10;
constexpr std::size_t max_reply_bytes = 32 << 20;
constexpr const char* content_type = "application/x-thrift-binary";

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

std::size_t give(char* buffer, std::size_t size, std::size_t count, void* unsent) {
  auto& rest = *static_cast<std::string_view*>(unsent);
  const std::size_t given = rest.copy(buffer, size * count);
  rest.remove_prefix(given);
  return given;
}

std::size_t receive(char* data, std::size_t size, std::size_t count, void* so_far) {
  auto& reply = *static_cast<std::string*>(so_far);
  return reply.append(data, size * count).size() <= max_reply_bytes ? size * count : 0;
}

std::string header(CURL* curl, const char* name) {
  curl_header* found = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

long number(CURL* curl, const char* name) { return std::strtol(header(curl, name).c_str(), nullptr, 10); }

/// Reads the statuses with which a proxy turns a request away.
long code_of(long status) {
  static const std::map<long, long> codes{
      {400, idl::ErrorCode::BAD_REQUEST},       {401, idl::ErrorCode::INVALID_AUTH},
      {403, idl::ErrorCode::ACCESS_DENIED},     {412, idl::ErrorCode::CLOCK_TOO_SKEWED},
      {413, idl::ErrorCode::REQUEST_TOO_LARGE}, {429, idl::ErrorCode::THROUGHPUT_EXCEED},
  };
  return codes.contains(status) ? codes.at(status) : 0;
}

}  // namespace

std::string new_token() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw UnavailableError("OpenSSL has no random numbers");
  return hex(bytes);
}

Http::Http(Config config) : config_(std::move(config)) {
  config_.endpoint.erase(config_.endpoint.find_last_not_of('/') + 1);
  if (!std::regex_match(config_.endpoint, std::regex(R"(https?://[^/?#@\s]+)"))) {
    throw InvalidError("the endpoint must be an http or https URL without a path or a user");
  }
  if (config_.key_id.empty() || config_.secret.empty() ||
      std::ranges::any_of(config_.key_id, [](char c) { return c <= ' ' || c > '~'; })) {
    throw InvalidError("a key needs an id of printable ASCII characters, and a secret");
  }
}

Http::Handle Http::take_handle() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }
  Handle handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (curl == nullptr) throw UnavailableError("cannot start curl");
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 3L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sds-cpp");
  curl_easy_setopt(curl, CURLOPT_POST, 1L);
  // A body from a function cannot be rewound, so curl cannot send a request twice by itself.
  curl_easy_setopt(curl, CURLOPT_READFUNCTION, give);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  if (!config_.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, config_.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  return handle;
}

std::string Http::post(const std::string& path, std::string_view body, Millis limit) {
  if (body.size() > max_request_bytes) {
    throw TooLargeError("the request has " + std::to_string(body.size()) + " bytes; the limit is " +
                        std::to_string(max_request_bytes));
  }
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& line : sign(path, body, limit))
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  std::string_view unsent = body;
  std::string reply;
  Handle handle = take_handle();
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, (config_.endpoint + path).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(limit.count()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
  curl_easy_setopt(curl, CURLOPT_READDATA, &unsent);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  if (const CURLcode outcome = curl_easy_perform(curl); outcome != CURLE_OK) {
    const std::string cause =
        config_.endpoint + ": " +
        (outcome == CURLE_SEND_FAIL_REWIND ? "the connection broke" : curl_easy_strerror(outcome));
    if (unsent.size() < body.size()) throw OutcomeUnknownError("no answer from " + cause);
    if (outcome == CURLE_SSL_CACERT_BADFILE) throw InvalidError("cannot read the CA file " + config_.ca_file);
    if (outcome == CURLE_PEER_FAILED_VERIFICATION) throw UntrustedError("cannot trust " + cause);
    throw UnavailableError("cannot connect to " + cause);
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) refuse(curl, status, reply);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(handle));
  return reply;
}

std::vector<std::string> Http::sign(const std::string& path, std::string_view body, Millis limit) const {
  Digest digest{};
  SHA256(bytes_of(body), body.size(), digest.data());
  std::vector<std::string> headers{
      // In the order of their names.
      "x-xiaomi-content-sha256:" + hex(digest),
      "x-xiaomi-request-timeout:" + std::to_string(limit.count()),
      "x-xiaomi-timestamp:" + std::to_string(std::time(nullptr) + clock_offset_),
  };
  std::string text = std::string("POST\n\n") + content_type + "\n\n";
  for (const std::string& line : headers) text += line + "\n";
  text += path;
  HMAC(EVP_sha256(), config_.secret.data(), static_cast<int>(config_.secret.size()), bytes_of(text), text.size(),
       digest.data(), nullptr);
  std::array<unsigned char, 2 * sizeof(Digest)> base64{};
  const std::string signature(base64.begin(),
                              base64.begin() + EVP_EncodeBlock(base64.data(), digest.data(), sizeof(Digest)));
  headers.insert(headers.end(), {"Authorization: SDS-HMAC-SHA256 " + config_.key_id + ":" + signature,
                                 std::string("Content-Type: ") + content_type, "Expect:"});
  return headers;
}

void Http::refuse(void* handle, long status, const std::string& reply) {
  std::string message = "HTTP " + std::to_string(status);
  if (header(handle, "Content-Type").starts_with("text/plain")) {
    message = reply.substr(0, std::min<std::size_t>(reply.find('\n'), 1024)) + " (" + message + ")";
  }
  const long sent = number(handle, "X-Xiaomi-Error-Code");
  const long code = sent > 0 && sent <= idl::ErrorCode::REQUEST_TIMEOUT ? sent : code_of(status);
  if (const long now = number(handle, "X-Xiaomi-Timestamp"); code == idl::ErrorCode::CLOCK_TOO_SKEWED && now != 0) {
    clock_offset_ = now - std::time(nullptr);
  }
  if (code != 0) {
    idl::ServiceException refusal;
    refusal.errorCode = static_cast<idl::ErrorCode::type>(code);
    refusal.errorMessage = message;
    refusal.retryAfterMs = 1000 * static_cast<int>(std::clamp(number(handle, "Retry-After"), 0L, 86'400L));
    raise(refusal);
  }
  if (status >= 300 && status < 500)
    throw UnsupportedError(config_.endpoint + " does not answer like an SDS server: " + message);
  throw OutcomeUnknownError(message);
}

}  // namespace sds::detail
