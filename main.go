// Copane is a terminal chat client in which the agent works in the same panes as you.
package main

import (
	"os"

	"github.com/copane/copane/internal/cli"
)

func main() { os.Exit(cli.Main()) }
