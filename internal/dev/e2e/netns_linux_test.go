package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/copane/copane/internal/dev/testkit"
)

const isolatedVariable = "COPANE_TEST_ISOLATED"

// isolated reports whether the test is in a network namespace that has only
// loopback. If not, it has run the test again in one, or skipped it.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		raiseLoopback(t)
		return true
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	cmd := exec.Command(self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", "COPANE_TEST_BINARY="+testkit.Program(t))
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("cannot make a network namespace: %v", err)
	}
	switch err := cmd.Wait(); {
	case err != nil:
		t.Fatalf("%v\n%s", err, &output)
	case !strings.Contains(output.String(), "--- PASS: "+t.Name()):
		t.Skip(output.String())
	}
	t.Log(&output)
	return false
}

func raiseLoopback(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces { // a new namespace may have tunnel devices, which are down
		if i.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this is no new network namespace", i.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Close(socket) }() // nothing was written to it
	request, _ := unix.NewIfreq("lo")         // the name is short enough
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Skipf("cannot use a network namespace: %v", err)
	}
}
