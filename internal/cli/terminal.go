package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
)

// printText takes text that is already safe. A reader that has had enough, such as head, is no error.
func printText(text string) error {
	if _, err := os.Stdout.WriteString(text); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

func printJSON(value any) error {
	data, err := jsonfmt.Pretty(value)
	if err != nil {
		return err
	}
	return printText(string(jsonfmt.ForTerminal(data)))
}

// columns aligns by cells, which text/tabwriter does not count.
func columns(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = termtext.Line(row[i])
			widths[i] = max(widths[i], termtext.Width(row[i]))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			b.WriteString(termtext.Fit(cell, widths[i]+2))
		}
		b.WriteString(row[len(row)-1] + "\n")
	}
	return b.String()
}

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
