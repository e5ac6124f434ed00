package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/ledongthuc/pdf"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

// The built-in reader is this program, started again with readerArgument. A
// malformed PDF can make the library loop, overflow its stack or ask for any
// amount of memory, and only a process of its own contains all three.
const (
	readerArgument = "--internal-read-pdf"
	readerMemory   = 512 << 20
	readerPulse    = 50 * time.Millisecond
)

// The reader's exit statuses. A panic is 2.
const (
	statusLocked = iota + 3
	statusDamaged
	statusGaveUp
)

var errNoReader = errors.New("the built-in reader cannot follow it; install pdftotext (from poppler) and attach it again")

// PDFReader writes the text of the PDF on its stdin to its stdout.
var PDFReader = proc.Subcommand{Argument: readerArgument, Run: func([]string) int {
	crash.Go(watchReader)
	return readPDF(os.Stdin, os.Stdout)
}}

func builtInFailure(status int, _ string) error {
	switch status {
	case statusLocked:
		return errLocked
	case statusDamaged:
		return errDamaged
	}
	return errNoReader
}

// watchReader also ends a reader whose parent was killed.
func watchReader() {
	start := time.Now()
	var memory runtime.MemStats
	for range time.Tick(readerPulse) {
		runtime.ReadMemStats(&memory)
		if memory.Sys > readerMemory || time.Since(start) > 2*pdfTimeout {
			os.Exit(statusGaveUp)
		}
	}
}

func readPDF(in io.Reader, out io.Writer) (status int) {
	const trailerLength = 1024
	data, err := io.ReadAll(in)
	if err != nil {
		return statusGaveUp
	}
	document, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err == nil:
	case bytes.Contains(data, []byte("/Encrypt")):
		return statusLocked
	case !bytes.Contains(data[max(len(data)-trailerLength, 0):], []byte("%%EOF")):
		return statusDamaged
	default:
		return statusGaveUp
	}
	fonts := map[string]*font{}
	for n := range document.NumPage() {
		page := document.Page(n + 1)
		if page.V.IsNull() {
			return statusGaveUp
		}
		fmt.Fprint(out, pageText(page, fonts), "\f")
	}
	return 0
}
