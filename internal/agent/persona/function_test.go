package persona

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/surfaces"
)

func needShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
}

// use calls the function f, which has these fields.
func (r *rig) use(fields, args string) string {
	r.t.Helper()
	r.function("f", fields)
	return r.call(r.persona("managedFunctions: [f]"), "call_function_f", args)
}

func serve(t *testing.T, handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestACommandFunctionIsHeldToItsSchemasAndLimits(t *testing.T) {
	needShell(t)
	const numbered = "{type: object, properties: {n: {type: integer}}, required: [n]}"
	for _, c := range []struct{ script, more, args, want string }{
		{"cat", "", `{"text":"$(false); 'é'"}`, `{"text":"$(false); 'é'"}`},
		{`printf '\357\273\277{"n":1}\r\n'`, "outputSchema: " + numbered, `{}`, `{"n":1}`},
		{"cat", "inputSchema: " + numbered, `{"n":"one"}`, "error: "},
		{"cat", "outputSchema: " + numbered, `{"n":"one"}`, "error: the function ran, but its answer does not fit"},
		{"echo {} {}", "", `{}`, `error: the function ran, but its answer is not one JSON value: "{} {}"`},
		{"echo no loan >&2; exit 3", "", `{}`, "error: the function failed (exit status 3): no loan"},
		{"yes", "", `{}`, "error: the function's answer is over 1 MiB"},
		{"sleep 99", "timeoutSeconds: 1", `{}`, "error: the function did not answer within 1 seconds"},
	} {
		r := newRig(t)
		r.write("~/f.sh", c.script)
		r.write("f.sh", "echo the project stood in")
		if got := r.use("command: [sh, f.sh]\n"+c.more, c.args); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %.200q, want %q", c.script, got, c.want)
		}
	}
}

func TestAProjectsFunctionRunsThereUntilItsFilesChange(t *testing.T) {
	needShell(t)
	r := newRig(t)
	r.write(".copane/functions/f.yaml",
		"description: d\ncommand: [sh, f.sh]\ninputSchema: {type: object}\noutputSchema: {}\n")
	r.write("f.sh", "echo 1")
	r.Grants = []string{"f@" + r.Workspace.Dir}
	p := r.persona("managedFunctions: [f]")
	equal(t, r.call(p, "call_function_f", `{}`), "1")
	r.write("f.sh", "echo 2")
	has(t, r.call(p, "call_function_f", `{}`), "error: not run: f.sh changed after")
}

func TestAnHTTPFunctionPostsToItsOneAddress(t *testing.T) {
	t.Setenv("LOAN_TOKEN", "made-up-value")
	var followed atomic.Bool
	url := serve(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		sent := request.Header.Get("X-Who")
		switch request.URL.Path {
		case "/echo":
			fmt.Fprintf(w, `{"by":%q,"got":%s,"who":%q,"known":%v}`,
				request.Method, body, sent, sent == "me made-up-value")
		case "/fail":
			http.Error(w, "unknown "+sent, http.StatusForbidden)
		case "/moved":
			http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
		case "/flood":
			_, _ = w.Write(make([]byte, maxAnswerBytes+1))
		case "/slow":
			<-request.Context().Done()
		default:
			followed.Store(true)
		}
	})
	for path, want := range map[string]string{
		"/echo":  `{"by":"POST","got":{"n":1},"who":"me ${LOAN_TOKEN}","known":true}`,
		"/fail":  "error: the function answered 403 Forbidden: unknown me ${LOAN_TOKEN}",
		"/moved": "error: the function answered 307",
		"/flood": "error: the function's answer is over 1 MiB",
		"/slow":  "error: the function did not answer within 1 seconds",
	} {
		fields := "url: " + url + path + "\nheaders: {X-Who: 'me ${LOAN_TOKEN}'}"
		if path == "/slow" {
			fields += "\ntimeoutSeconds: 1"
		}
		has(t, newRig(t).use(fields, `{"n":1}`), want)
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
}

func TestAnHTTPFunctionSendsNothingWhenDeniedOrAskingForAModelsKey(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	t.Setenv("PERSONA_MODEL_KEY", "made-up-value")
	proc.Withhold("PERSONA_MODEL_KEY")
	r := newRig(t)
	has(t, r.use("url: "+url+"\nheaders: {X-Key: '${PERSONA_MODEL_KEY}'}", `{}`), "is not set, or holds a model's key")

	r.denied = "call_function_f"
	has(t, r.use("url: "+url+"\nconfirm: true", `{}`), "error: Not allowed")
	intent, fetch := r.judged[1], []surfaces.Need{{Access: surfaces.AccessFetch, Target: url}}
	if !intent.Confirm || intent.Effect != surfaces.EffectMutate || fmt.Sprint(intent.Granted) != fmt.Sprint(fetch) {
		t.Errorf("the judge was given %+v", intent)
	}
}

func TestAVoiceAgentHasItsFunctionsOnlyUnderTheirAliases(t *testing.T) {
	r := newRig(t)
	r.function("order", "url: "+serve(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		fmt.Fprintf(w, `{"st":"shipped","got":%s}`, body)
	})+`
inputSchema: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
outputSchema: {type: object, properties: {st: {type: string}}}`)
	const desk = `tools: []
mode: voice
voice:
  language: de
  firstMessage: Hallo.
  procedures:
    - {key: refund, name: Refund, instructions: Pay., activationDescription: "Money\nback.",
       toolAliases: [find], subprocedures: [verify]}
    - {key: verify, name: Verify, instructions: Ask.}
  tools:
    - alias: find
      function: order
      inputMappings: [{argument: number, parameter: order_id}]
      outputMappings: [{field: st, result: status}]`
	p := r.persona(desk)
	equal(t, toolNames(p.Gate.Tools()), "find load_procedure")
	equal(t, r.call(p, "find", `{"number":7}`), `{"got":{"order_id":7},"status":"shipped"}`)
	equal(t, r.judged[0].Action, "call_function_order") // rules use the function's name
	has(t, r.call(p, "find", `{"order_id":7}`), "error: ", "number")
	has(t, r.call(p, "find", `{"number":7,"order_id":"unchecked"}`), `error: there is no argument "order_id"`)

	has(t, p.Instructions, "read aloud", "whose code is de", `with: "Hallo."`, "- refund: Money back.\n")
	lacks(t, p.Instructions, "verify", "Pay.")
	equal(t, r.call(p, "load_procedure", `{"key":"refund"}`),
		"# Refund\n\nPay.\n\nIts tools: find\n\nLoad these procedures when it calls for them: verify")

	r.Grants = nil
	equal(t, toolNames(r.persona(desk).Gate.Tools()), "load_procedure")
}
