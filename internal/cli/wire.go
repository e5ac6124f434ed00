package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/copane/copane/internal/app"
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

// openWires starts what the flags ask for, and returns what to tell the user on the screen.
func openWires(project *app.Project, f flags) (remarks []string, err error) {
	open := func(address, doing string, start func(*app.Project, wire.Options) (app.Wire, error)) {
		if address == "" || err != nil {
			return
		}
		// Each has a token of its own, so that a runtime is not handed the listener's.
		options := wire.Options{Token: cmp.Or(givenToken(), rand.Text()), Insecure: f.wire.insecure}
		var opened app.Wire
		if opened, err = start(project, options); err != nil {
			return
		}
		if remark := doing + " " + disclose(opened, options.Token, f.headless); f.headless {
			warn(remark)
		} else {
			remarks = append(remarks, remark)
		}
	}
	err = f.wire.check()
	open(f.wire.listen, "Listening at", f.wire.startListener)
	open(f.wire.connect, "Connecting to", f.wire.startClient)
	if err != nil {
		return nil, usage(err)
	}
	return remarks, nil
}

func givenToken() string { return strings.TrimSpace(os.Getenv(tokenVariable)) }

func (w wireFlags) startListener(project *app.Project, options wire.Options) (opened app.Wire, err error) {
	options.Origins = w.origins
	if options.TLS, err = w.certificate(); err != nil {
		return opened, err
	}
	opened, err = project.Listen(w.listen, options)
	switch {
	case errors.Is(err, wire.ErrUnencrypted):
		err = fmt.Errorf("%w; add --tls-cert and --tls-key, or --insecure", err)
	case errors.Is(err, syscall.EADDRINUSE):
		err = fmt.Errorf("--listen: %w; pick another port, or 0 for any free one", err)
	case err != nil:
		err = fmt.Errorf("--listen: %w", err)
	}
	return opened, err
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

func (w wireFlags) startClient(project *app.Project, options wire.Options) (app.Wire, error) {
	opened, err := project.Connect(w.connect, options)
	if errors.Is(err, wire.ErrUnencrypted) {
		err = fmt.Errorf("%w; use wss://, or add --insecure", err)
	} else if err != nil {
		err = fmt.Errorf("--connect: %w", err)
	}
	return opened, err
}

// disclose gives the address, and the token if it was made up here. A remark
// may be stored, so with a screen the token goes only to the Apps pane.
func disclose(opened app.Wire, token string, headless bool) (remark string) {
	settings, where := "COPANE_URL="+opened.URL, "The token is that of "+tokenVariable+"."
	if givenToken() == "" {
		settings, where = settings+" "+tokenVariable+"="+token, "The token is in the Apps pane."
		if headless {
			where = "The token is " + token
		}
	}
	opened.Row.SetPrivate(settings)
	return opened.URL + "  " + where
}
