package endpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/catalog"
	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/proc"
)

// KeyVariable holds the key of any server whose profile names no other source.
const KeyVariable = "COPANE_API_KEY"

const keyCommandTimeout = time.Minute

// Keys caches the output of each key command, as a command may prompt the user.
type Keys struct{ printed sync.Map }

// Of is like the function [Of], but shares cached keys between endpoints. A client asks for its key a second time only
// after a refusal, and that runs the command again.
func (k *Keys) Of(p config.Profile) provider.Endpoint {
	e := Of(p)
	if line, run := p.APIKeyCommand, e.Key; line != "" {
		var asked atomic.Bool
		e.Key = func(ctx context.Context) (string, error) {
			if key, ok := k.printed.Load(line); !asked.Swap(true) && ok {
				return fmt.Sprint(key), nil
			}
			key, err := run(ctx)
			if err == nil {
				k.printed.Store(line, key)
			}
			return key, err
		}
	}
	return e
}

// Of returns the endpoint of a profile. Its key is not looked up until it is needed.
func Of(p config.Profile) provider.Endpoint {
	e := provider.Endpoint{
		Provider: p.Provider, BaseURL: p.BaseURL, Model: p.Model, Headers: p.Headers,
		Effort: p.Effort, MaxOutput: p.MaxOutput, Tools: p.Tools, Vision: p.Vision,
		Window: p.ContextWindow, Price: catalog.Price(p.Price),
	}
	variable := p.APIKeyEnv
	if variable == "" && !holdsKey(p.Headers) {
		variable = ImpliedKeyVariable(p.BaseURL)
	}
	switch {
	case p.APIKeyCommand != "":
		e.KeySource = "api_key_command"
		e.Key = func(ctx context.Context) (string, error) { return keyFromCommand(ctx, p.APIKeyCommand) }
	case variable != "":
		e.KeySource = variable
		if variable != strings.ToUpper(variable) {
			e.KeySource = "the variable that api_key_env names" // which may be a key put there by mistake
		}
		e.Key = func(context.Context) (string, error) {
			if key := strings.TrimSpace(os.Getenv(variable)); key != "" {
				return key, nil
			}
			return "", fmt.Errorf("%s is not set; set it and start copane again", e.KeySource)
		}
	}
	return e
}

// holdsKey reports whether a header already takes a key from a variable, in which case no other is sent.
func holdsKey(headers map[string]string) bool {
	for name, value := range headers {
		isForKey := slices.Contains([]string{"authorization", "api-key", "x-api-key"}, strings.ToLower(name))
		if isForKey && strings.Contains(value, "${") {
			return true
		}
	}
	return false
}

// ImpliedKeyVariable is where the key is if a profile does not say. It never gives a vendor's key to another server.
func ImpliedKeyVariable(address string) string {
	for _, vendor := range Vendors {
		if strings.HasPrefix(address, "https://") && Host(address) == Host(vendor.BaseURL) &&
			(os.Getenv(vendor.APIKeyEnv) != "" || os.Getenv(KeyVariable) == "") {
			return vendor.APIKeyEnv
		}
	}
	if os.Getenv(KeyVariable) != "" {
		return KeyVariable
	}
	return ""
}

// keyFromCommand reports none of the command's output in an error: any of it may be the key.
func keyFromCommand(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	cmd := proc.Shell(ctx, line)
	cmd.Dir, _ = os.UserHomeDir() // a relative name must not find a project's script
	output := proc.Head{Limit: maxKeyOutput, Full: cancel}
	cmd.Stdout = &output
	err := cmd.Run()
	if output.Over {
		return "", fmt.Errorf("api_key_command printed over %d KiB; it must print just the key", maxKeyOutput>>10)
	}
	if err != nil {
		return "", fmt.Errorf("api_key_command failed (%w); try it in a shell", err)
	}
	key, _, _ := bytes.Cut(bytes.TrimSpace(output.Data), []byte("\n"))
	if len(key) == 0 {
		return "", errors.New("api_key_command printed nothing; try it in a shell")
	}
	key = bytes.TrimSpace(key)
	secrets.AddKey(string(key))
	return string(key), nil
}

const maxKeyOutput = 64 << 10
