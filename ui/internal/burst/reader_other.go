//go:build !unix

package burst

import (
	"io"
	"os"
)

// Reader returns the console as it is: there, input is read as events, not bytes.
func Reader(terminal *os.File) io.Reader { return terminal }
