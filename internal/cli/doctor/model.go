package doctor

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/copane/copane/internal/model/provider"
)

// modelTimeout allows for a local server that must first load the model.
const modelTimeout = time.Minute

// Settings reports the outcome of loading the settings file, with the flags and variables over it.
func Settings(path string, fault error) Finding {
	if fault != nil {
		return Finding{"settings", Broken, withoutCredentials(fault.Error()), ""}
	}
	if _, err := os.Stat(path); err != nil {
		return ok("settings", "the defaults, as there is no "+path)
	}
	return ok("settings", path)
}

// Rules reports the outcome of loading the saved permission rules.
func Rules(count int, fault error) Finding {
	if fault != nil {
		return broken("permissions", fault)
	}
	return ok("permissions", fmt.Sprintf("rules for this folder: %d", count))
}

// withoutCredentials takes the user, password and query out of any URL that an error repeats.
func withoutCredentials(text string) string {
	return regexp.MustCompile(`(://)[^/\s"]*(@)|(\?)[^\s"]+`).ReplaceAllString(text, "$1$3[hidden]$2")
}

// Model contacts the endpoint, and no other. A model is sent one tiny request, with a tool.
func Model(ctx context.Context, e provider.Endpoint) []Finding {
	address, err := url.Parse(e.BaseURL)
	if e.BaseURL == "" || err != nil {
		return []Finding{warning("server", "none is set, so nothing was contacted", "run copane and pick one, or pass --base-url URL --model NAME")}
	}
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	server := address.Scheme + "://" + address.Host // the rest may hold a key
	answered, report := answer(ctx, e, server)
	findings := []Finding{answered}
	for _, text := range report.Warnings {
		findings = append(findings, warning("model", text, ""))
	}
	if report.Window > 0 && len(report.Warnings) == 0 {
		findings = append(findings, ok("window", fmt.Sprintf("%d tokens", report.Window)))
	}
	switch {
	case e.Key == nil:
	case (address.Scheme == "http" || address.Scheme == "ws") && !isLocal(address.Hostname()):
		findings = append(findings, warning("key", "from "+e.KeySource+", and sent without encryption", "use the server's https:// address"))
	case findings[0].Status == OK:
		findings = append(findings, ok("key", "from "+e.KeySource))
	}
	return findings
}

func answer(ctx context.Context, e provider.Endpoint, server string) (Finding, provider.Report) {
	if e.Model == "" {
		names, err := provider.Models(ctx, e)
		return unanswered(ctx, server, names, err), provider.Report{}
	}
	started := time.Now()
	report, err := provider.Check(ctx, e)
	if err != nil {
		return unanswered(ctx, server, nil, err), provider.Report{}
	}
	took := time.Since(started).Round(time.Millisecond)
	return ok("server", fmt.Sprintf("%s at %s answered in %v", e.Model, server, took)), report
}

// unanswered says why no model answered: the request failed, or none is set and the server lists these names.
func unanswered(ctx context.Context, server string, names []string, err error) Finding {
	const shown = 5
	switch {
	case err != nil && ctx.Err() != nil:
		return Finding{"server", Broken, server + " did not answer within a minute", "look at the server's log; if it is still loading the model, try again"}
	case err != nil:
		return broken("server", err)
	case len(names) == 0:
		return warning("server", server+" lists no models, and none is set", "load one there, and pass --model NAME")
	}
	return warning("server", server+" answers, but no model is set", "pass --model with one of its names, such as "+strings.Join(names[:min(len(names), shown)], ", "))
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Unchecked stands for the model's checks when the settings cannot say which that is.
func Unchecked() []Finding {
	return []Finding{warning("server", "not checked, and nothing was contacted", "mend the settings, then run copane doctor again")}
}
