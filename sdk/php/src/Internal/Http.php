<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Config;
use Sds\Exception\InvalidException;
use Sds\Exception\OutcomeUnknownException;
use Sds\Exception\SdsException;
use Sds\Exception\TooLargeException;
use Sds\Exception\UnavailableException;
use Sds\Exception\UnsupportedException;
use Sds\Idl\ErrorCode;
use Sds\Idl\ServiceException;

/**
 * One signed request over a kept connection. It throws OutcomeUnknownException for any that may have run.
 *
 * @internal
 */
final class Http
{
    private const CONTENT_TYPE = 'application/x-thrift-binary';
    private const MAX_REQUEST_BYTES = 512 << 10;
    private const MAX_REPLY_BYTES = 32 << 20;
    private const CURLE_PEER_FAILED_VERIFICATION = 60;
    /** The statuses with which a proxy turns a request away. */
    private const STATUS_CODES = [
        400 => ErrorCode::BAD_REQUEST,
        401 => ErrorCode::INVALID_AUTH,
        403 => ErrorCode::ACCESS_DENIED,
        412 => ErrorCode::CLOCK_TOO_SKEWED,
        413 => ErrorCode::REQUEST_TOO_LARGE,
        429 => ErrorCode::THROUGHPUT_EXCEED,
    ];

    private readonly \CurlHandle $curl;
    private readonly string $endpoint;
    private int $clockOffset = 0;

    public function __construct(private readonly Config $config)
    {
        $this->endpoint = rtrim($config->endpoint, '/');
        $this->curl = curl_init() ?: throw new UnavailableException('cannot start curl');
        curl_setopt_array($this->curl, [
            CURLOPT_HTTP_VERSION => CURL_HTTP_VERSION_1_1,
            CURLOPT_CONNECTTIMEOUT => 3,
            CURLOPT_NOSIGNAL => true,
            CURLOPT_USERAGENT => 'sds-php',
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_MAXFILESIZE => self::MAX_REPLY_BYTES,
            // A body from a function cannot be rewound, so curl cannot send a request twice by itself.
            CURLOPT_UPLOAD => true,
            CURLOPT_CUSTOMREQUEST => 'POST',
        ]);
        if ($config->caFile !== null) {
            // As a folder the file holds nothing, which shuts the system's authorities out.
            curl_setopt_array($this->curl, [CURLOPT_CAINFO => $config->caFile, CURLOPT_CAPATH => $config->caFile]);
        }
    }

    /** Reports whether the last request failed at the server's certificate, which waiting does not mend. */
    public function wasUntrusted(): bool
    {
        return curl_errno($this->curl) === self::CURLE_PEER_FAILED_VERIFICATION;
    }

    public function post(string $path, string $body, float $seconds): string
    {
        $size = strlen($body);
        if ($size > self::MAX_REQUEST_BYTES) {
            throw new TooLargeException("the request has $size bytes; the limit is " . self::MAX_REQUEST_BYTES);
        }
        $limitMs = max((int) ($seconds * 1000), 1);
        $sent = 0;
        /** @var array<string, string> $headers */
        $headers = [];
        curl_setopt_array($this->curl, [
            CURLOPT_URL => $this->endpoint . $path,
            CURLOPT_TIMEOUT_MS => $limitMs,
            CURLOPT_HTTPHEADER => $this->sign($path, $body, $limitMs),
            CURLOPT_INFILESIZE => $size,
            CURLOPT_READFUNCTION => static function (mixed $_, mixed $__, int $most) use ($body, &$sent): string {
                $piece = substr($body, $sent, $most);
                $sent += strlen($piece);
                return $piece;
            },
            CURLOPT_HEADERFUNCTION => static function (mixed $_, string $line) use (&$headers): int {
                $field = explode(':', $line, 2);
                $headers[strtolower($field[0])] = trim($field[1] ?? '');
                return strlen($line);
            },
        ]);
        $reply = curl_exec($this->curl);
        if (!is_string($reply)) {
            throw $this->failure($sent);
        }
        $status = (int) curl_getinfo($this->curl, CURLINFO_RESPONSE_CODE);
        return $status === 200 ? $reply : throw $this->refusal($status, $headers, $reply);
    }

    /** @return list<string> */
    private function sign(string $path, string $body, int $limitMs): array
    {
        $signed = [ // in the order of their names
            'x-xiaomi-content-sha256:' . hash('sha256', $body),
            "x-xiaomi-request-timeout:$limitMs",
            'x-xiaomi-timestamp:' . (time() + $this->clockOffset),
        ];
        $text = implode("\n", ['POST', '', self::CONTENT_TYPE, '', ...$signed, $path]);
        $signature = base64_encode(hash_hmac('sha256', $text, $this->config->secret(), true));
        $authorization = "Authorization: SDS-HMAC-SHA256 {$this->config->keyId}:$signature";
        return [...$signed, $authorization, 'Content-Type: ' . self::CONTENT_TYPE, 'Expect:'];
    }

    private function failure(int $sent): SdsException
    {
        $cause = curl_error($this->curl);
        return match (true) {
            $sent > 0 => new OutcomeUnknownException("no answer from {$this->endpoint}: $cause"),
            curl_errno($this->curl) === CURLE_SSL_CACERT_BADFILE
                => new InvalidException("cannot read the CA file: $cause"),
            default => new UnavailableException("cannot connect to {$this->endpoint}: $cause"),
        };
    }

    /** @param array<string, string> $headers */
    private function refusal(int $status, array $headers, string $reply): SdsException
    {
        $message = "HTTP $status";
        if (str_starts_with($headers['content-type'] ?? '', 'text/plain')) {
            $message = trim(substr($reply, 0, 1024)) . " ($message)";
        }
        $code = (int) ($headers['x-xiaomi-error-code'] ?? 0) ?: self::STATUS_CODES[$status] ?? 0;
        if ($code === ErrorCode::CLOCK_TOO_SKEWED && isset($headers['x-xiaomi-timestamp'])) {
            $this->clockOffset = (int) $headers['x-xiaomi-timestamp'] - time();
        }
        $wait = 1000 * (int) ($headers['retry-after'] ?? 0);
        return match (true) {
            $code !== 0 => Errors::from(
                new ServiceException(['errorCode' => $code, 'errorMessage' => $message, 'retryAfterMs' => $wait])
            ),
            $status < 500 => new UnsupportedException("{$this->endpoint} does not answer like an SDS server: $message"),
            default => new OutcomeUnknownException($message),
        };
    }
}
