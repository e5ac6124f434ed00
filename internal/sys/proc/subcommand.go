package proc

import "os"

// A Subcommand is work that copane gives to a process of its own, by starting itself again with Argument first.
type Subcommand struct {
	// Argument starts with two dashes, so that it is never taken for a folder.
	Argument string
	// Run gets the arguments that follow, and returns the exit status.
	Run func(args []string) int
}

// RunSubcommand runs the subcommand that this process was started as, and exits. It returns if that is none of these.
// A test that starts one calls it from TestMain, as the test's program then stands in for copane.
func RunSubcommand(all ...Subcommand) {
	for _, s := range all {
		if len(os.Args) > 1 && os.Args[1] == s.Argument {
			os.Exit(s.Run(os.Args[2:]))
		}
	}
}

const watcherArgument = "--internal-watch-jobs"

// Watcher ends what copane leaves running when it is killed. Windows needs none.
var Watcher = Subcommand{Argument: watcherArgument, Run: func([]string) int {
	watch(os.Stdin)
	return 0
}}
