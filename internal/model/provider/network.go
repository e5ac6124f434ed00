package provider

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
)

// unreachable explains a request that got no reply at all.
func (c *client) unreachable(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text repeats the whole URL
	}
	op, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case op != nil && op.Op == "proxyconnect":
		e := failf("Cannot reach the proxy for %s (%s). Check HTTPS_PROXY and HTTP_PROXY, or add the host to NO_PROXY.", c.address(), c.cause(err))
		e.Retryable = op.Timeout()
		return e
	case lookup != nil:
		e := failf("Cannot find the host of %s (%s). Check the base URL and your network.", c.address(), c.quote(lookup.Err))
		e.Retryable = !lookup.IsNotFound
		return e
	case certificate != nil:
		return failf("The TLS certificate of %s is not trusted (%s). Check the base URL, or add the certificate's authority to those that this system trusts.",
			c.address(), c.quote(certificate.Err.Error()))
	case errors.Is(err, http.ErrSchemeMismatch):
		return failf("%s does not speak TLS. Start the base URL with http:// instead.", c.address())
	case op != nil && op.Op == "dial":
		e := failf("Cannot reach %s (%s). Start the server, or check the base URL.", c.address(), c.cause(err))
		e.Retryable = op.Timeout() // a server that is not running is not waited for
		return e
	case errors.Is(err, io.EOF):
		return retryf("%s closed the connection without a reply. Check the server's log, then try again.", c.address())
	}
	return retryf("The request to %s failed (%s). Check the server and the base URL, then try again.", c.address(), c.cause(err))
}

func (c *client) stall() *Error {
	e := retryf("%s sent nothing for %s, so the reply is incomplete. Check the server, then try again.", c.address(), c.Timeout)
	e.stalled = true
	return e
}

// cutShort explains a body that ended, or failed with err, before the reply did.
func (c *client) cutShort(err error) *Error {
	if errors.Is(err, errTooLong) {
		return failf("%s sent more than %d MiB in one piece, so the reply was dropped. Check that the base URL is a model server.", c.address(), maxEvent>>20)
	}
	why := "the connection closed"
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		why = c.cause(err)
	}
	return retryf("The reply from %s was cut short (%s). Try again; if it repeats, check the server's log.", c.address(), why)
}

// cause is the innermost error, such as "connection refused".
func (c *client) cause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return c.quote(err.Error())
}
