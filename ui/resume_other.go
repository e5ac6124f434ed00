//go:build !unix

package ui

import "os"

var resumeSignals []os.Signal
