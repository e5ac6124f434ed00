//go:build unix

package run

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// tenfoldOutput runs a command that prints a piece until that makes 500 KB, and 5 MB.
func tenfoldOutput(b *testing.B, piece string) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			ws, err := workspace.Open(b.TempDir())
			if err != nil {
				b.Fatal(err)
			}
			r := New(ws, nil)
			defer r.Close()
			gate := surfaces.NewGate(surfaces.Options{Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Allow} }})
			if _, err := gate.Mount(r.Surface()); err != nil {
				b.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(ws.Dir, "out"), []byte(strings.Repeat(piece, times*500_000/len(piece))), 0o600); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if result := gate.Do(b.Context(), request("run_command", args{"command": "cat out"})); !strings.Contains(string(result.Data), "are left out") {
					b.Fatalf("got %.200s, %v", result.Data, result.Error)
				}
			}
		})
	}
}

func BenchmarkTenfoldOutput(b *testing.B) {
	tenfoldOutput(b, "\x1b[32mok\x1b[0m  example.com/some/package  0.012s\n")
}

func BenchmarkTenfoldOutputWithoutBreaks(b *testing.B) { tenfoldOutput(b, `{"name":"é","n":1},`) }
