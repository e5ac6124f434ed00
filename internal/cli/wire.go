package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/surfaces/wire"
)

const tokenVariable = "COPANE_TOKEN"

// wireFlags say how the panes are offered over WebSocket.
type wireFlags struct {
	listen, connect string
	origins         []string
	cert, key       string
	insecure        bool

	set *pflag.FlagSet
}

func (w *wireFlags) declare(set *pflag.FlagSet) {
	w.set = set
	set.StringVar(&w.listen, "listen", "", "take agents and applications over WebSocket at `ADDR`; a bare port is on loopback")
	set.StringVar(&w.connect, "connect", "", "offer the panes to the agent runtime at `URL`")
	set.StringSliceVar(&w.origins, "allow-origin", nil, "with --listen, let in web pages of this `ORIGIN` (repeatable)")
	set.StringVar(&w.cert, "tls-cert", "", "with --listen, serve TLS with the certificate in `FILE`")
	set.StringVar(&w.key, "tls-key", "", "the `FILE` of that certificate's key")
	set.BoolVar(&w.insecure, "insecure", false, "let --listen or --connect leave loopback without TLS")
}

func (w wireFlags) check() error {
	switch {
	case w.listen == "" && w.set.Changed("listen"):
		return errors.New("--listen needs a port, such as 7411, or 0 for any")
	case w.connect == "" && w.set.Changed("connect"):
		return errors.New("--connect needs a URL, such as ws://127.0.0.1:7411/oui/v1")
	case (w.cert == "") != (w.key == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case w.listen == "" && w.cert != "":
		return errors.New("--tls-cert goes with --listen")
	case w.listen == "" && len(w.origins) > 0:
		return errors.New("--allow-origin goes with --listen")
	case w.listen == "" && w.connect == "" && w.insecure:
		return errors.New("--insecure goes with --listen or --connect")
	}
	return nil
}

// openWires starts what the flags ask for. Whether or not it fails, closeWires ends that.
func (a *app) openWires(f flags) error {
	err := f.wire.check()
	if err == nil && f.wire.listen != "" {
		err = a.listenWire(f)
	}
	if err == nil && f.wire.connect != "" {
		err = a.connectWire(f)
	}
	if err != nil {
		return usage(err)
	}
	return nil
}

func (a *app) closeWires() {
	for _, w := range a.wires {
		w.Close()
	}
}

// panesChanged also lets the gate's peers know.
func (a *app) panesChanged() {
	a.conversation.panesChanged()
	a.desk.Gate.Changed()
}

// wireOptions makes a token for each use, so that a runtime is not handed the listener's.
func (a *app) wireOptions(w wireFlags) wire.Options {
	return wire.Options{
		Token: cmp.Or(givenToken(), rand.Text()), Name: "copane", Insecure: w.insecure,
		Gate: a.desk.Gate, Do: a.desk.Session.Do, Offer: apps.Shared,
	}
}

func givenToken() string { return strings.TrimSpace(os.Getenv(tokenVariable)) }

func (a *app) listenWire(f flags) (err error) {
	options := a.wireOptions(f.wire)
	options.Origins = f.wire.origins
	options.Join = func(peer wire.Peer) wire.Host { return a.desk.Apps.Join("app", peer.Name) }
	if options.TLS, err = f.wire.certificate(); err != nil {
		return err
	}
	server, err := wire.Listen(f.wire.listen, options)
	switch {
	case errors.Is(err, wire.ErrUnencrypted):
		return fmt.Errorf("%w; add --tls-cert and --tls-key, or --insecure", err)
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("--listen: %w; pick another port, or 0 for any free one", err)
	case err != nil:
		return fmt.Errorf("--listen: %w", err)
	}
	a.wires = append(a.wires, server)
	row := a.desk.Apps.Join("listening", server.URL())
	row.SetStatus("for agents and applications", false)
	row.SetRefresh(server.Refresh)
	a.disclose(row, "Listening at", server.URL(), options.Token, f.headless)
	return nil
}

func (w wireFlags) certificate() (*tls.Config, error) {
	if w.cert == "" {
		return nil, nil
	}
	for _, path := range []string{w.cert, w.key} {
		if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
			return nil, fmt.Errorf("--tls-cert and --tls-key take PEM files of up to 1 MiB, and %s is not one", path)
		}
	}
	pair, err := tls.LoadX509KeyPair(w.cert, w.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

func (a *app) connectWire(f flags) error {
	r := &runtimeRow{headless: f.headless}
	r.mu.Lock() // the first status may come before the row is there
	defer r.mu.Unlock()
	options := a.wireOptions(f.wire)
	options.OnStatus, options.Join = r.report, r.host
	client, err := wire.Connect(f.wire.connect, options)
	switch {
	case errors.Is(err, wire.ErrUnencrypted):
		return fmt.Errorf("%w; use wss://, or add --insecure", err)
	case err != nil:
		return fmt.Errorf("--connect: %w", err)
	}
	a.wires = append(a.wires, client)
	r.App = a.desk.Apps.Join("runtime", client.URL())
	r.SetStatus("connecting", false)
	r.SetReconnect(client.Reconnect)
	r.SetRefresh(client.Refresh)
	a.disclose(r.App, "Connecting to", client.URL(), options.Token, f.headless)
	return nil
}

// disclose tells the user the address, and the token if it was made up here. A
// remark may be stored, so with a screen the token goes only to the Apps pane.
func (a *app) disclose(row *apps.App, doing, url, token string, headless bool) {
	settings, where := "COPANE_URL="+url, "The token is that of "+tokenVariable+"."
	if givenToken() == "" {
		settings, where = settings+" "+tokenVariable+"="+token, "The token is in the Apps pane."
		if headless {
			where = "The token is " + token
		}
	}
	row.SetPrivate(settings)
	if remark := doing + " " + url + "  " + where; headless {
		warn(remark)
	} else {
		a.conversation.remarks = append(a.conversation.remarks, remark)
	}
}

// A runtimeRow is the one row of the Apps pane that all connections to a runtime share.
type runtimeRow struct {
	*apps.App
	headless bool

	mu    sync.Mutex
	fault string
}

func (r *runtimeRow) host(wire.Peer) wire.Host { return r }

// Leave keeps the row, as the runtime is dialled again.
func (r *runtimeRow) Leave() {}

func (r *runtimeRow) report(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.fault = ""
		return
	}
	r.SetStatus(err.Error(), true)
	if r.headless && err.Error() != r.fault {
		warn("--connect: " + err.Error())
	}
	r.fault = err.Error()
}
