package wire

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/surfaces"
)

const bank = `{"surface":{"id":"bank","actions":[
	{"id":"pay","title":"Pay","description":"Sends money.","effect":"transaction",
		"input":{"type":"object","properties":{"to":{"title":"Payee"}}}},
	{"id":"peek","effect":"view","confirm":true},
	{"id":"file","input":{"properties":{"scan":{"type":"string","format":"oui-attachment"}}}}]}}`

func (r *rig) bank(path string) *peer {
	p := r.dial(path)
	p.emit(eventRegister, "%s", bank)
	return p
}

// callBank makes a call within a turn, and returns that turn's id.
func (r *rig) callBank(ctx context.Context, action, params string) (done <-chan surfaces.Result, turnID string) {
	results := make(chan surfaces.Result, 1)
	request := surfaces.Request{
		Surface: "bank", Action: action, Params: json.RawMessage(params), TurnID: r.shelf.BeginTurn(ctx),
	}
	go func() { results <- r.shelf.Do(ctx, request) }()
	synctest.Wait()
	return results, request.TurnID
}

func (p *peer) decide(question packet, decision string) {
	p.emit(eventDecide, `{"approvalId":%q,"decision":%q}`, as[members](question.payload).text("approvalId"), decision)
}

const (
	payment = `{"to":"Zoë <&>","sum":1.50}`
	noGrant = `"success":false,"error":{"code":"APPROVAL_REQUIRED","message":"no grant"}`
)

var paymentHash = fmt.Sprintf(`"argsHash":"%x"`, sha256.Sum256([]byte(`{"sum":1.5,"to":"Zoë <&>"}`)))

func TestATransactionSucceedsWithTheGrantOfTheApplicationsUser(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.bank(socketIOQuery)
		p.take("")
		done, turnID := r.callBank(t.Context(), "pay", payment)
		question := p.one(eventApprovalRequired, turnID, `"tool":"pay"`, `"effect":"transaction"`,
			`"consequence":"Sends money."`, `"label":"Payee","value":"Zoë <&>"`)
		p.decide(question, "maybe")
		p.one("", `"ok":false`, "invalid")
		p.none(eventRequest)
		pass(questionLeadTime)
		p.reply(p.one(eventRequest, "!approval"), noGrant)
		pass(approvalTimeout / 2)
		p.none(eventRequest)
		p.take("")

		p.decide(question, "approve")
		p.one("", `"ok":true`, paymentHash, `"expiresAt":`)
		pass(grantDelay)
		approvalID := as[members](question.payload).text("approvalId")
		p.reply(p.one(eventRequest, `"turnId":"`+turnID, approvalID, paymentHash), `"success":true,"data":"paid"`)
		has(t, told(done), `"paid" null`)
		p.take("")
		p.decide(question, "approve")
		p.one("", `"ok":false`, "!argsHash")
	})
}

func TestATransactionThatIsNotApprovedIsNotSent(t *testing.T) {
	for name, c := range map[string]struct {
		then      func(p *peer, question packet, stop func())
		want      string
		withdrawn int
	}{
		"decline": {func(p *peer, q packet, _ func()) { p.decide(q, "decline") }, surfaces.CodeDenied, 0},
		"silence": {func(p *peer, _ packet, _ func()) {
			pass(questionLeadTime)
			p.reply(p.one(eventRequest, "!approval"), noGrant)
		}, surfaces.CodeApprovalRequired, 1},
		"stopping": {func(_ *peer, _ packet, stop func()) { stop() }, surfaces.CodeStopped, 1},
		"hang-up":  {func(p *peer, _ packet, _ func()) { p.hangUp() }, codeUnavailable, 0},
		"removal": {
			func(p *peer, _ packet, _ func()) { p.emit(eventDeregister, `{"surfaceId":"bank"}`) }, codeUnavailable, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				p := r.bank(socketIOQuery)
				done, _ := r.callBank(ctx, "pay", payment)
				question := p.one(eventApprovalRequired)
				c.then(p, question, stop)
				has(t, told(done), c.want)
				same(t, "withdrawals", len(p.take(eventApprovalWithdrawn)), c.withdrawn)
				p.decide(question, "approve")
				pass(approvalTimeout)
				p.none(eventRequest)
			})
		})
	}
}

func TestARequestThatOvertakesItsGrantIsSentOnceMore(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.bank(socketIOQuery)
		done, _ := r.callBank(t.Context(), "pay", payment)
		p.decide(p.one(eventApprovalRequired), "approve")
		pass(grantDelay)
		p.reply(p.one(eventRequest), noGrant)
		pass(grantRetryDelay)
		p.reply(p.one(eventRequest, paymentHash), noGrant)
		has(t, told(done), "APPROVAL_REQUIRED")
		p.none(eventApprovalRequired)
	})
}

func TestInThePlainFramingTheUserIsAskedAfterARefusal(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.bank(plainPath)
		done, _ := r.callBank(t.Context(), "pay", payment)
		p.reply(p.one(eventRequest, "!approval"), noGrant)
		p.decide(p.one(eventApprovalRequired), "approve")
		p.one(eventApprovalDecided, paymentHash)
		pass(grantDelay)
		p.reply(p.one(eventRequest, paymentHash), `"success":true,"data":"paid"`)
		has(t, told(done), `"paid" null`)
	})
}

func TestAnApplicationThatIgnoresTheQuestionGetsTheRequest(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.bank(socketIOQuery)
		done, _ := r.callBank(t.Context(), "pay", payment)
		pass(questionLeadTime)
		request := p.one(eventRequest, "!approval")
		pass(2 * callTimeout) // its user takes a while
		p.reply(request, `"success":true,"data":"paid"`)
		has(t, told(done), `"paid" null`)
		p.one(eventApprovalWithdrawn)
	})
}

func TestNoGrantIsSoughtForAReadOrFromAnApplicationThatAsksItself(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.bank(socketIOQuery)
		r.callBank(t.Context(), "peek", "{}")
		p.reply(p.one(eventRequest), `"success":true`)
		done, _ := r.callBank(t.Context(), "pay", payment)
		p.emit(eventAsksItself, "%s", p.one(eventApprovalRequired).payload)
		request := p.one(eventRequest, "!approval")
		pass(2 * callTimeout) // its user takes a while
		p.reply(request, `"success":true,"data":"paid"`)
		has(t, told(done), `"paid" null`)
	})
}
