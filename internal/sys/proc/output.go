package proc

import (
	"io"
	"os/exec"
	"strings"
	"sync"
)

// A Head keeps the first Limit bytes that are written to it. Read it once the writer has finished.
type Head struct {
	Limit int
	// Full, if set, is called on each write that does not fit.
	Full func()

	Data []byte
	Over bool
}

func (h *Head) Write(data []byte) (int, error) {
	fits := min(len(data), h.Limit-len(h.Data))
	h.Data = append(h.Data, data[:fits]...)
	if fits < len(data) {
		h.Over = true
		if h.Full != nil {
			h.Full()
		}
	}
	return len(data), nil
}

// A Tail keeps the last Limit bytes that are written to it. It is safe for concurrent use.
type Tail struct {
	Limit int
	// Separators, if set, make a text that was cut start after the first of them, as half a secret cannot be masked.
	Separators string
	// Changed, if set, gets the text after each write, in the order of the writes.
	Changed func(text string)

	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	if extra := len(t.data) - t.Limit; extra > 0 {
		t.data, t.cut = t.data[extra:], true
	}
	if t.Changed != nil {
		t.Changed(t.text())
	}
	return len(data), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text()
}

func (t *Tail) text() string {
	text := string(t.data)
	if !t.cut || t.Separators == "" {
		return text
	}
	if at := strings.IndexAny(text, t.Separators); at >= 0 {
		return text[at+1:]
	}
	return ""
}

// Output runs a command, and returns its stdout. After more than limit bytes it kills the command, and returns what
// it has read, which is one byte more, with no error.
func Output(cmd *exec.Cmd, limit int64) ([]byte, error) {
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	data, _ := io.ReadAll(io.LimitReader(pipe, limit+1)) // Wait reports a failure
	if int64(len(data)) <= limit {
		return data, cmd.Wait()
	}
	pipe.Close()
	_ = cmd.Process.Kill() // it may have ended already
	_ = cmd.Wait()
	return data, nil
}
