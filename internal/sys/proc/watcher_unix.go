//go:build unix

package proc

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/copane/copane/internal/sys/crash"
)

// No handler runs after kill -9, so another process has to end what copane leaves behind. The watcher is
// this program, started again with watcherArgument before the first job. It reads orders from a pipe that
// only copane holds open, and takes the end of that pipe for copane's.
const (
	// leaderlessInterval is how often the watcher looks whether a session without a leader has emptied. An id is
	// reused only after all others have been, which takes far longer.
	leaderlessInterval = 500 * time.Millisecond
	cleanupTimeout     = 30 * time.Second
)

// An order tells the watcher of a session to end, or of a cleanup command to run. Over withdraws it.
type order struct {
	Session int      `json:"session,omitempty"`
	Cleanup []string `json:"cleanup,omitempty"`
	Over    bool     `json:"over,omitempty"`
}

// orders are the active ones, keyed by their JSON.
type orders map[string]order

func (active orders) take(o order) {
	key, _ := json.Marshal(order{Session: o.Session, Cleanup: o.Cleanup}) // numbers and strings always encode
	if o.Over {
		delete(active, string(key))
	} else {
		active[string(key)] = o
	}
}

// watcher is copane's end of the pipe.
var watcher struct {
	sync.Mutex
	cmd    *exec.Cmd
	pipe   io.WriteCloser
	active orders
}

func start(cmd *exec.Cmd) error {
	// The watcher comes first, so that the job is unknown to it for as short a time as can be.
	sendOrder(order{Over: true})
	if err := cmd.Start(); err != nil {
		return err
	}
	sendOrder(order{Session: cmd.Process.Pid})
	return nil
}

func reaped(leader *os.Process) { sendOrder(order{Session: leader.Pid, Over: true}) }

func ifKilled(argv []string) (cancel func()) {
	sendOrder(order{Cleanup: argv})
	return func() { sendOrder(order{Cleanup: argv, Over: true}) }
}

// sendOrder sends an order to the watcher. If none is running, it starts one and sends it all active orders.
func sendOrder(o order) {
	watcher.Lock()
	defer watcher.Unlock()
	if watcher.active == nil {
		watcher.active = orders{}
	}
	watcher.active.take(o)
	if watcher.cmd != nil {
		if json.NewEncoder(watcher.pipe).Encode(o) == nil {
			return
		}
		_ = watcher.cmd.Wait() // it has gone, and this only reaps it
		watcher.cmd = nil
	}
	cmd := Self(watcherArgument)
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return // the next order tries again
	}
	watcher.cmd, watcher.pipe = cmd, pipe
	for _, o := range watcher.active {
		_ = json.NewEncoder(pipe).Encode(o) // the next order notices a failure
	}
}

// watch follows the orders until they end, and then ends what still runs.
//
// A session's id is its leader's, which is not reused until copane has reaped the leader and the session is
// empty. So the watcher forgets a reaped leader's session as soon as that is empty, even if copane is suspended.
func watch(input io.Reader) {
	incoming := make(chan order)
	crash.Go(func() {
		defer close(incoming)
		for decoder := json.NewDecoder(input); ; {
			var o order
			if decoder.Decode(&o) != nil {
				return
			}
			incoming <- o
		}
	})
	active := orders{}
	var leaderless []int
	for open := true; open; {
		var look <-chan time.Time
		if len(leaderless) > 0 {
			look = time.After(leaderlessInterval)
		}
		var o order
		select {
		case o, open = <-incoming:
		case <-look:
		}
		if o.Session > 0 || o.Cleanup != nil {
			active.take(o)
		}
		if o.Session > 0 && o.Over {
			leaderless = append(leaderless, o.Session)
		}
		leaderless = slices.DeleteFunc(leaderless, func(id int) bool { return exists(id) || len(groups(id)) == 0 })
	}
	finish(slices.Collect(maps.Values(active)), leaderless)
}

func finish(active []order, sessions []int) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	var cleanups [][]string
	for _, o := range active {
		if o.Session > 0 {
			sessions = append(sessions, o.Session)
		} else {
			cleanups = append(cleanups, o.Cleanup)
		}
	}
	endSessions(withChildSessions(sessions)...)
	var running sync.WaitGroup
	for _, argv := range cleanups {
		crash.GoIn(&running, func() {
			_ = exec.CommandContext(ctx, argv[0], argv[1:]...).Run() // nobody is left to tell
		})
	}
	running.Wait()
}

// withChildSessions adds the sessions that children of these sessions' members have made, as an
// agent does for its own commands.
func withChildSessions(sessions []int) []int {
	pids, _ := processes()
	for known := 0; known < len(sessions); {
		known = len(sessions)
		for _, pid := range pids {
			if id, err := unix.Getsid(pid); err != nil || id != pid || slices.Contains(sessions, id) {
				continue
			}
			if parent := parentOf(pid); parent > 0 && isIn(sessions, parent) {
				sessions = append(sessions, pid)
			}
		}
	}
	return sessions
}
