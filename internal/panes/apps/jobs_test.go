package apps

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/surfaces"
)

// oven has an async action that reports progress, and ends after a time.
func oven(takes time.Duration, value any, err error) surfaces.Surface {
	wait := func(_ context.Context, call *surfaces.Call) (any, error) {
		call.Report(surfaces.Progress{Message: "rising"})
		<-time.After(takes)
		return value, err
	}
	bake := surfaces.Action{ID: "bake", Async: true, Run: gives(&surfaces.Pending{Data: "j9", Wait: wait})}
	return surfaces.Surface{ID: "oven", Actions: []surfaces.Action{bake}}
}

func (f *fixture) bake(ctx context.Context, s surfaces.Surface) (*App, surfaces.Result) {
	app := f.Join("app", "kitchen")
	if _, err := app.Mount(s); err != nil {
		f.t.Fatal(err)
	}
	return app, f.gate.Do(ctx, surfaces.Request{Surface: "app-oven", Action: "bake"})
}

func waitParams(started surfaces.Result) string {
	return regexp.MustCompile(`\{"job":"\w{6}"\}`).FindString(readable(started.Data))
}

func TestTheEndOfShortWorkIsTheResultOfItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, result := newFixture(t).bake(t.Context(), oven(1500*time.Millisecond, nil, errors.New("it broke")))
		if result.Error == nil || result.Final != nil {
			t.Fatalf("got %+v", result)
		}
		has(t, result.Error.Message, "it broke")
	})
}

func TestLongWorkIsSaidToGoOnAndCanBeWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		_, started := f.bake(t.Context(), oven(firstWait+laterWait+time.Minute, nil, errors.New("it broke")))
		has(t, readable(started.Data), "has not finished, and may yet fail", waitAction)

		var progress string
		wait := surfaces.Request{
			Surface: "apps", Action: waitAction, Params: []byte(waitParams(started)),
			OnProgress: func(p surfaces.Progress) { progress = p.Message },
		}
		has(t, f.gate.Do(t.Context(), wait).Error.Message, "has not finished")
		has(t, progress, "rising")
		has(t, f.do("apps", waitAction, waitParams(started)), "it broke")
		has(t, (<-started.Final).Error.Message, "it broke")
		has(t, f.do("apps", waitAction, `{"job":"none"}`), surfaces.CodeNotFound)
	})
}

func TestWorkOutlivesAStoppedTurnAndANewManifest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		f, loaf := newFixture(t), strings.Repeat("loaf ", noticeBytes)
		app, started := f.bake(ctx, oven(time.Minute, loaf, nil))
		if _, err := app.Mount(oven(0, nil, nil)); err != nil {
			t.Fatal(err)
		}
		final := <-started.Final
		if final.Error != nil {
			t.Error(final.Error)
		}
		has(t, readable(final.Data), "That was bake, job ", "For its result, call apps."+waitAction)
		has(t, f.do("apps", waitAction, waitParams(started)), loaf)
	})
}
