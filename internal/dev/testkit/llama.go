package testkit

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// Llama starts a real llama.cpp server with a window of this many tokens, for
// as long as the test lasts, and returns its base URL. It skips the test unless
// COPANE_TEST_LLAMA_SERVER names the program and COPANE_TEST_LLAMA_MODEL a GGUF file.
func Llama(t testing.TB, window int) string {
	t.Helper()
	program, model := os.Getenv("COPANE_TEST_LLAMA_SERVER"), os.Getenv("COPANE_TEST_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set COPANE_TEST_LLAMA_SERVER and COPANE_TEST_LLAMA_MODEL to run against llama.cpp")
	}
	home, port := t.TempDir(), freePort(t)
	cmd := exec.CommandContext(t.Context(), program, "--model", model, "--jinja", "--ctx-size", strconv.Itoa(window),
		"--n-predict", "200", "--threads", "1", "--parallel", "1", "--seed", "1", "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "HOME="+home, "LLAMA_CACHE="+home)
	address := "http://127.0.0.1:" + port
	startServer(t, cmd, address+"/health")
	return address + "/v1"
}

// startServer runs a program until the test ends, and waits until a URL answers 200.
func startServer(t testing.TB, cmd *exec.Cmd, health string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its own children
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	crash.Go(func() {
		_ = cmd.Wait() // it only ever ends by being killed, or by failing to start
		close(exited)
	})
	t.Cleanup(func() { <-exited })

	settled := func() bool { return channel.Closed(exited) || isHealthy(health) }
	if !eventually(20*time.Millisecond, settled) || channel.Closed(exited) {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not start:\n%s", cmd.Path, output)
	}
}

// ClosedURL returns a base URL on loopback at which nothing listens.
func ClosedURL(t testing.TB) string { return "http://127.0.0.1:" + freePort(t) + "/v1" }

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func isHealthy(address string) bool {
	response, err := (&http.Client{Timeout: time.Second}).Get(address)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
