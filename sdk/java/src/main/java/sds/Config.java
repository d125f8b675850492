package sds;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * The settings of a {@link Client}. Printing them leaves the secret out.
 *
 * @param caFile a PEM file of certificate authorities to trust in place of the JDK's, or null
 * @param timeout how long a call may take with its retries
 * @param maxAttempts how often a call is tried. Throttled attempts do not count, but 1 turns all
 *     retries off.
 */
public record Config(
    String endpoint, String keyId, String secret, Path caFile, Duration timeout, int maxAttempts) {
  private static final String DEFAULT_ENDPOINT = "http://127.0.0.1:8420";

  /** Takes 30 seconds and 8 attempts. */
  public Config(String endpoint, String keyId, String secret) {
    this(endpoint, keyId, secret, null, Duration.ofSeconds(30), 8);
  }

  /** Reads the SDS_ variables of the environment, and takes what they leave open from a profile. */
  public static Config load() {
    return load(env("SDS_PROFILE").orElse(null));
  }

  /** Is {@link #load()} with the named profile. */
  public static Config load(String profile) {
    if (env("SDS_KEY_ID").isPresent() != env("SDS_SECRET").isPresent()) {
      throw new SdsException.Invalid("set both SDS_KEY_ID and SDS_SECRET, or neither");
    }
    Map<String, ?> saved =
        profile != null
            ? readProfile(profile)
            : env("SDS_KEY_ID").isEmpty() ? readProfile("default") : Map.of();
    return new Config(
            setting("SDS_ENDPOINT", saved.get("endpoint")).orElse(DEFAULT_ENDPOINT),
            setting("SDS_KEY_ID", saved.get("key_id")).orElse(""),
            setting("SDS_SECRET", saved.get("secret")).orElse(""))
        .withCaFile(setting("SDS_CA_FILE", saved.get("ca_file")).map(Path::of).orElse(null));
  }

  public Config withCaFile(Path file) {
    return new Config(endpoint, keyId, secret, file, timeout, maxAttempts);
  }

  public Config withTimeout(Duration limit) {
    return new Config(endpoint, keyId, secret, caFile, limit, maxAttempts);
  }

  public Config withMaxAttempts(int attempts) {
    return new Config(endpoint, keyId, secret, caFile, timeout, attempts);
  }

  @Override
  public String toString() {
    return "Config[endpoint=" + endpoint + ", keyId=" + keyId + "]";
  }

  private static Optional<String> env(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  private static Optional<String> setting(String variable, Object saved) {
    return env(variable).or(() -> Optional.ofNullable(saved).map(Object::toString));
  }

  private static Path configFolder() {
    String system = System.getProperty("os.name");
    Path home = Path.of(env("HOME").orElse(System.getProperty("user.home")));
    if (system.startsWith("Mac")) {
      return home.resolve("Library/Application Support");
    }
    return env(system.startsWith("Windows") ? "APPDATA" : "XDG_CONFIG_HOME")
        .map(Path::of)
        .orElse(home.resolve(".config"));
  }

  private static Map<String, ?> readProfile(String name) {
    Path path =
        env("SDS_PROFILE_FILE")
            .map(Path::of)
            .orElseGet(() -> configFolder().resolve("sds/profiles.json"));
    Map<String, Map<String, Object>> profiles;
    try {
      profiles = new Gson().fromJson(Files.readString(path), new TypeToken<>() {});
    } catch (NoSuchFileException e) {
      profiles = null;
    } catch (IOException | JsonParseException e) {
      throw new SdsException.Invalid("cannot read the profiles in " + path + ": " + e.getMessage());
    }
    return Optional.ofNullable(profiles)
        .map(all -> all.get(name))
        .orElseThrow(
            () ->
                new SdsException.Unauthenticated(
                    "no key: there is no profile \""
                        + name
                        + "\" in "
                        + path
                        + "; set SDS_KEY_ID and SDS_SECRET"));
  }
}
