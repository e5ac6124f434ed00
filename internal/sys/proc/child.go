package proc

import (
	"errors"
	"os"
	"os/exec"
	"sync"
)

// A Child is a running program that speaks a protocol on its stdin and stdout.
type Child struct {
	Cmd           *exec.Cmd
	Input, Output *os.File
	// Exited is closed once Cmd.ProcessState has the outcome. Output may still hold data then.
	Exited <-chan struct{}

	ended sync.Once
}

// Spawn is [Start] with pipes to the command's stdin and stdout.
func Spawn(cmd *exec.Cmd) (*Child, error) {
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	child := &Child{Cmd: cmd, Input: input, Output: output}
	err := errors.Join(inErr, outErr)
	if err == nil {
		child.Exited, err = Start(cmd)
	}
	if err != nil {
		input.Close()
		output.Close()
		return nil, err
	}
	return child, nil
}

// End returns once the program and all that it started are gone, and its pipes are closed.
func (c *Child) End() {
	c.ended.Do(func() {
		c.Input.Close()
		End(c.Cmd)
		<-c.Exited
		c.Output.Close()
	})
}
