package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/copane/copane/internal/sys/crash"
)

// confirm asks at the terminal. No answer is a no.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question+" [y/N] ")
	line, err := awaitInput(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(os.Stderr)
		return false
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

// awaitInput lets a signal end the wait for a read of standard input, which cannot be cancelled.
func awaitInput[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var input T
	done := make(chan error, 1)
	crash.Go(func() {
		var err error
		input, err = read()
		done <- err
	})
	select {
	case err := <-done:
		return input, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
