package sds;

import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TMessage;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.transport.TMemoryBuffer;
import org.apache.thrift.transport.TMemoryInputTransport;
import sds.idl.ServiceException;

/** One attempt: a generated client writes its request, and the end of that fetches the reply. */
final class Exchange {
  private final UnaryOperator<byte[]> post;
  private String method = "";
  private boolean sent;

  Exchange(UnaryOperator<byte[]> post) {
    this.post = post;
  }

  String method() {
    return method;
  }

  <S, T> T run(BiFunction<TProtocol, TProtocol, S> connect, ServiceCall<S, T> call) {
    try {
      TMemoryBuffer request = new TMemoryBuffer(512);
      TMemoryInputTransport reply = new TMemoryInputTransport(new byte[0]);
      TProtocol in = new TBinaryProtocol(reply);
      return call.make(
          connect.apply(
              in,
              new TBinaryProtocol(request) {
                @Override
                public void writeMessageBegin(TMessage message) throws TException {
                  if (sent) {
                    throw new IllegalStateException(
                        "the function has made one call, and may not make another");
                  }
                  method = message.name;
                  super.writeMessageBegin(message);
                }

                @Override
                public void writeMessageEnd() throws TException {
                  sent = true;
                  reply.reset(post.apply(Arrays.copyOf(request.getArray(), request.length())));
                }
              }));
    } catch (ServiceException e) {
      throw SdsException.from(e);
    } catch (TException e) {
      if (!sent) {
        throw new SdsException.Invalid("cannot encode the request: " + e).because(e);
      }
      if (e instanceof TApplicationException refusal
          && refusal.getType() == TApplicationException.UNKNOWN_METHOD) {
        throw new SdsException.Unsupported("the server does not offer " + method);
      }
      throw new SdsException.OutcomeUnknown("cannot read the reply: " + e).because(e);
    }
  }
}
