package sds;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;
import sds.idl.ErrorCode;
import sds.idl.ServiceException;
import sds.idl.baseConstants;

/**
 * One signed request over a pool of connections. It throws OutcomeUnknown for any that may have
 * run, and never sends one twice.
 */
final class Http {
  /** The statuses with which a proxy turns a request away. */
  private static final Map<Integer, ErrorCode> STATUS_CODES =
      Map.of(
          400,
          ErrorCode.BAD_REQUEST,
          401,
          ErrorCode.INVALID_AUTH,
          403,
          ErrorCode.ACCESS_DENIED,
          412,
          ErrorCode.CLOCK_TOO_SKEWED,
          413,
          ErrorCode.REQUEST_TOO_LARGE,
          429,
          ErrorCode.THROUGHPUT_EXCEED);

  private final Config config;
  private final String endpoint;
  private final HttpClient client;
  private volatile long clockOffsetSeconds;

  Http(Config config) {
    this.config = config;
    endpoint = config.endpoint().replaceAll("/+$", "");
    if (!endpoint.matches("https?://[\\w.:\\[\\]-]+")) {
      throw new SdsException.Invalid(
          "the endpoint must be an http or https URL without a path or a user");
    }
    if (!config.keyId().matches("[!-~]+") || config.secret().isEmpty()) {
      throw new SdsException.Invalid(
          "a key needs an id of printable ASCII characters, and a secret");
    }
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(3));
    client =
        (config.caFile() == null ? builder : builder.sslContext(trusting(config.caFile()))).build();
  }

  private static SSLContext trusting(Path caFile) {
    try (InputStream pem = Files.newInputStream(caFile)) {
      KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
      authorities.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        authorities.setCertificateEntry(String.valueOf(authorities.size()), certificate);
      }
      if (authorities.size() == 0) {
        throw new CertificateException("it holds no certificate");
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(authorities);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new SdsException.Invalid("cannot read the CA file " + caFile + ": " + e).because(e);
    }
  }

  /** Reports whether the server's certificate was refused, which waiting does not mend. */
  static boolean isUntrusted(Throwable error) {
    return error != null
        && (error instanceof CertificateException || isUntrusted(error.getCause()));
  }

  byte[] post(String path, byte[] body, long limitMs) {
    if (body.length > baseConstants.MAX_CONTENT_SIZE) {
      throw new SdsException.TooLarge(
          "the request has "
              + body.length
              + " bytes; the limit is "
              + baseConstants.MAX_CONTENT_SIZE);
    }
    // The request's own timeout would not cover the body of the reply.
    Future<HttpResponse<byte[]>> exchange =
        client.sendAsync(signed(path, body, limitMs), HttpResponse.BodyHandlers.ofByteArray());
    try {
      HttpResponse<byte[]> response = exchange.get(limitMs, TimeUnit.MILLISECONDS);
      if (response.statusCode() != 200) {
        throw refusal(response);
      }
      return response.body();
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      if (cause instanceof ConnectException
          || cause instanceof HttpConnectTimeoutException
          || cause instanceof SSLHandshakeException) {
        throw new SdsException.Unavailable("cannot connect to " + endpoint + ": " + cause)
            .because(cause);
      }
      throw new SdsException.OutcomeUnknown("no answer from " + endpoint + ": " + cause)
          .because(cause);
    } catch (TimeoutException | InterruptedException e) {
      exchange.cancel(true);
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new SdsException.OutcomeUnknown("no answer from " + endpoint + ": " + e).because(e);
    }
  }

  private HttpRequest signed(String path, byte[] body, long limitMs) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(endpoint + path))
            .POST(HttpRequest.BodyPublishers.ofByteArray(body));
    StringBuilder text =
        new StringBuilder("POST\n\n" + baseConstants.THRIFT_BINARY_HEADER + "\n\n");
    try {
      new TreeMap<>(
              Map.of(
                  "x-xiaomi-content-sha256",
                      HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(body)),
                  "x-xiaomi-request-timeout", String.valueOf(limitMs),
                  "x-xiaomi-timestamp",
                      String.valueOf(Instant.now().getEpochSecond() + clockOffsetSeconds)))
          .forEach(
              (name, value) -> {
                request.header(name, value);
                text.append(name).append(':').append(value).append('\n');
              });
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(config.secret().getBytes(UTF_8), mac.getAlgorithm()));
      String signature =
          Base64.getEncoder().encodeToString(mac.doFinal((text + path).getBytes(UTF_8)));
      request.header("Authorization", "SDS-HMAC-SHA256 " + config.keyId() + ":" + signature);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
    return request
        .header("Content-Type", baseConstants.THRIFT_BINARY_HEADER)
        .header("User-Agent", "sds-java")
        .build();
  }

  private SdsException refusal(HttpResponse<byte[]> response) {
    int status = response.statusCode();
    String message = "HTTP " + status;
    if (response.headers().firstValue("Content-Type").orElse("").startsWith("text/plain")) {
      message =
          new String(response.body(), 0, Math.min(response.body().length, 1024), UTF_8).strip()
              + " ("
              + message
              + ")";
    }
    ErrorCode sent =
        ErrorCode.findByValue((int) number(response, baseConstants.HK_ERROR_CODE_HEADER));
    ErrorCode code = sent != null ? sent : STATUS_CODES.get(status);
    long serverTime = number(response, "X-Xiaomi-Timestamp");
    if (code == ErrorCode.CLOCK_TOO_SKEWED && serverTime != 0) {
      clockOffsetSeconds = serverTime - Instant.now().getEpochSecond();
    }
    if (code != null) {
      int retryAfterMs = 1000 * (int) Math.min(number(response, "Retry-After"), 86_400);
      return SdsException.from(
          new ServiceException()
              .setErrorCode(code)
              .setErrorMessage(message)
              .setRetryAfterMs(retryAfterMs));
    }
    if (status >= 300 && status < 500) {
      return new SdsException.Unsupported(
          endpoint + " does not answer like an SDS server: " + message);
    }
    return new SdsException.OutcomeUnknown(message);
  }

  private static long number(HttpResponse<?> response, String header) {
    return response
        .headers()
        .firstValue(header)
        .filter(value -> value.matches("\\d{1,18}"))
        .map(Long::parseLong)
        .orElse(0L);
  }
}
