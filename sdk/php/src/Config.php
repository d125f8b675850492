<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\InvalidException;
use Sds\Exception\UnauthenticatedException;

/** The settings of a Client. Dumping them, or encoding them as JSON, leaves the secret out. */
final class Config
{
    private const DEFAULT_ENDPOINT = 'http://127.0.0.1:8420';

    private readonly \SensitiveParameterValue $secret;

    /**
     * @param ?string $caFile a PEM file of certificate authorities to trust in place of the system's
     * @param float $timeout the seconds that a call may take with its retries
     * @param int $maxAttempts how often a call is tried. Throttled attempts do not count, but 1 turns all retries off.
     */
    public function __construct(
        public readonly string $keyId,
        #[\SensitiveParameter] string $secret,
        public readonly string $endpoint = self::DEFAULT_ENDPOINT,
        public readonly ?string $caFile = null,
        public readonly float $timeout = 30,
        public readonly int $maxAttempts = 8,
    ) {
        if (!preg_match('#^https?://[^/?\#@\s]+/*$#D', $endpoint)) {
            throw new InvalidException('the endpoint must be an http or https URL without a path or a user');
        }
        if (!preg_match('/^[!-~]+$/D', $keyId) || $secret === '') {
            throw new InvalidException('a key needs an id of printable ASCII characters, and a secret');
        }
        if (!($timeout > 0) || $maxAttempts < 1) {
            throw new InvalidException('timeout and maxAttempts must be positive');
        }
        $this->secret = new \SensitiveParameterValue($secret);
    }

    /** Reads the SDS_ variables of the environment, and takes what they leave open from a profile. */
    public static function load(?string $profile = null, float $timeout = 30, int $maxAttempts = 8): self
    {
        if ((self::env('SDS_KEY_ID') === null) !== (self::env('SDS_SECRET') === null)) {
            throw new InvalidException('set both SDS_KEY_ID and SDS_SECRET, or neither');
        }
        $profile ??= self::env('SDS_PROFILE') ?? (self::env('SDS_KEY_ID') === null ? 'default' : null);
        $saved = $profile === null ? [] : self::readProfile($profile);
        return new self(
            self::env('SDS_KEY_ID') ?? $saved['key_id'] ?? '',
            self::env('SDS_SECRET') ?? $saved['secret'] ?? '',
            self::env('SDS_ENDPOINT') ?? $saved['endpoint'] ?? self::DEFAULT_ENDPOINT,
            self::env('SDS_CA_FILE') ?? $saved['ca_file'] ?? null,
            $timeout,
            $maxAttempts,
        );
    }

    public function secret(): string
    {
        return (string) $this->secret->getValue();
    }

    private static function env(string $name): ?string
    {
        $value = (string) ($_ENV[$name] ?? getenv($name));
        return $value === '' ? null : $value;
    }

    /** @return array<string, string> */
    private static function readProfile(string $name): array
    {
        $path = self::env('SDS_PROFILE_FILE') ?? match (PHP_OS_FAMILY) {
            'Windows' => (string) self::env('APPDATA'),
            'Darwin' => (string) self::env('HOME') . '/Library/Application Support',
            default => self::env('XDG_CONFIG_HOME') ?? (string) self::env('HOME') . '/.config',
        } . '/sds/profiles.json';
        /** @var ?array<string, array<string, string>> $profiles */
        $profiles = is_readable($path) ? json_decode((string) file_get_contents($path), true) : [];
        if (!is_array($profiles)) {
            throw new InvalidException("cannot read the profiles in $path: it is not a JSON object");
        }
        return $profiles[$name] ?? throw new UnauthenticatedException(
            "no key: there is no profile \"$name\" in $path; set SDS_KEY_ID and SDS_SECRET"
        );
    }
}
