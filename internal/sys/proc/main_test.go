package proc

import "testing"

func TestMain(m *testing.M) {
	RunSubcommand(Watcher)
	m.Run()
}
