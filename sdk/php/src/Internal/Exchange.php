<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Exception\InvalidException;
use Sds\Exception\OutcomeUnknownException;
use Sds\Exception\SdsException;
use Sds\Exception\UnsupportedException;
use Sds\Idl\ServiceException;
use Thrift\Exception\TApplicationException;
use Thrift\Exception\TTransportException;
use Thrift\Protocol\TBinaryProtocol;
use Thrift\Transport\TMemoryBuffer;

/**
 * The transport of one attempt. A generated client writes to it, and flush fetches the reply.
 *
 * @internal
 */
final class Exchange extends TMemoryBuffer
{
    public string $method = '';
    private string $request = '';
    private string $reply = '';
    private int $offset = 0;

    /** @param \Closure(string): string $post */
    public function __construct(private readonly \Closure $post)
    {
        parent::__construct();
    }

    /** @param string $buf */
    public function write($buf): void
    {
        $this->request .= $buf;
    }

    public function flush(): void
    {
        if ($this->method !== '') {
            throw new \LogicException('the function has made one call, and may not make another');
        }
        // The name of the method follows the protocol's version and its own size.
        $this->method = substr($this->request, 8, ord($this->request[7]));
        $this->reply = ($this->post)($this->request);
    }

    /** @param int $len */
    public function readAll($len): string
    {
        $bytes = substr($this->reply, $this->offset, $len);
        $this->offset += $len;
        return strlen($bytes) === $len ? $bytes : throw new TTransportException('it is cut short');
    }

    /**
     * @template T
     * @param \Closure(TBinaryProtocol): T $call
     * @return T
     */
    public function run(\Closure $call): mixed
    {
        try {
            return $call(new TBinaryProtocol($this, true, true));
        } catch (ServiceException $e) {
            throw Errors::from($e);
        } catch (SdsException | \LogicException $e) {
            throw $e;
        } catch (\Exception $e) {
            throw match (true) {
                $this->method === '' => new InvalidException("cannot encode the request: {$e->getMessage()}", 0, $e),
                $e instanceof TApplicationException && $e->getCode() === TApplicationException::UNKNOWN_METHOD
                    => new UnsupportedException("the server does not offer {$this->method}"),
                default => new OutcomeUnknownException("cannot read the reply: {$e->getMessage()}", 0, $e),
            };
        }
    }
}
