//go:build !unix

package ui

import "os"

var resumeSignals []os.Signal

func isJob() bool { return false }
