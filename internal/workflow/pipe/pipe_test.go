package pipe

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

const echo Method[json.RawMessage, json.RawMessage] = "echo"

// connect returns a side whose calls of echo go to fn, and a function that cuts the pipes.
func connect(t *testing.T, fn func(context.Context, json.RawMessage) (json.RawMessage, error)) (*Conn, func()) {
	nearInput, farOutput := io.Pipe()
	farInput, nearOutput := io.Pipe()
	near, far := New(nearInput, nearOutput), New(farInput, farOutput)
	echo.Handle(far, fn)
	go near.Serve()
	go far.Serve()
	cut := func() {
		_, _ = farOutput.Close(), nearOutput.Close()
	}
	t.Cleanup(func() {
		cut()
		far.Wait()
	})
	return near, cut
}

func TestAResultArrivesUnchangedBesideItsError(t *testing.T) {
	c, _ := connect(t, func(_ context.Context, in json.RawMessage) (json.RawMessage, error) {
		return in, errors.New("half")
	})
	out, err := echo.Call(t.Context(), c, []byte(`"<&>"`))
	if string(out) != `"<&>"` || err == nil || err.Error() != "half" {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestACancelledCallStillGetsItsResult(t *testing.T) {
	c, _ := connect(t, func(ctx context.Context, in json.RawMessage) (json.RawMessage, error) {
		<-ctx.Done()
		return in, ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if out, err := echo.Call(ctx, c, []byte("1")); string(out) != "1" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestTheEndOfThePipesEndsBothSidesOfACall(t *testing.T) {
	begun := make(chan struct{})
	c, cut := connect(t, func(ctx context.Context, in json.RawMessage) (json.RawMessage, error) {
		close(begun)
		<-ctx.Done()
		return in, nil
	})
	go func() {
		<-begun
		cut()
	}()
	if _, err := echo.Call(t.Context(), c, []byte("1")); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestTheLimitCountsOnlyUnansweredCalls(t *testing.T) {
	c, _ := connect(t, func(_ context.Context, in json.RawMessage) (json.RawMessage, error) { return in, nil })
	c.MaxUnanswered = 100
	for _, digits := range []int{90, 200, 90} {
		if _, err := echo.Call(t.Context(), c, []byte(strings.Repeat("1", digits))); (err != nil) != (digits > 100) {
			t.Errorf("%d digits: %v", digits, err)
		}
	}
}
