//go:build unix

package acp

import (
	"context"
	"io"
	"strconv"

	"github.com/copane/copane/internal/proc"
)

// tie has a process group killed if copane is, which no handler of ours could
// do: a shell waits on a pipe that only copane holds open.
func tie(group int) (untie func()) {
	watch := proc.Command(context.Background(), "/bin/sh", "-c", `read -r _ || kill -s KILL -- "-$0"`, strconv.Itoa(group))
	watch.Dir = "/"
	pipe, err := watch.StdinPipe()
	if err != nil || watch.Start() != nil {
		return func() {} // the agent still sees its input close
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n") // if it has gone, there is nothing to call off
		_ = watch.Wait()
	}
}
