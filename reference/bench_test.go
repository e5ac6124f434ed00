package reference

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/ignore"
)

// syntheticTree yields count files, 50 to a folder three levels down, with
// quartz_ledger.go in the last.
func syntheticTree(count int, visit func(dir string, entries []ignore.Entry)) {
	words := strings.Fields(`account buffer cache client config cursor decoder driver event filter format graph handler index
		layout loader logger message metric model network option packet parser policy reader record render request router`)
	n := len(words)
	for d := range count / 50 {
		entries := make([]ignore.Entry, 50)
		for i := range entries {
			entries[i].Name = fmt.Sprintf("%s_%s%d.go", words[(d*50+i)%n], words[(d*50+i)/n%n], i)
		}
		if d == count/50-1 {
			entries[0].Name = "quartz_ledger.go"
		}
		visit(fmt.Sprintf("%s/%s/%s/", words[d/n/n%n], words[d/n%n], words[d%n]), entries)
	}
}

// syntheticIndex returns a source whose index is built, with nothing on disk.
func syntheticIndex(t testing.TB, count int) *Files {
	f := newTree(t, nil)
	f.Close() // so that no refresh empties it
	syntheticTree(count, func(dir string, entries []ignore.Entry) { f.index.add(newFolder(dir, entries)) })
	return f
}

func BenchmarkWarmSearch(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		f := syntheticIndex(b, count)
		for _, query := range []string{"e", "go", "er", "ldgr", "quarledg", "cache/req", "aeo"} {
			b.Run(fmt.Sprintf("%d/%s", count, strings.ReplaceAll(query, "/", "_")), func(b *testing.B) {
				for b.Loop() {
					offered(b, f, query)
				}
			})
		}
	}
}

// BenchmarkDisk uses 100,000 files in 2,000 folders, under 100 ignore rules.
func BenchmarkDisk(b *testing.B) {
	var rules strings.Builder
	for i := range 50 {
		fmt.Fprintf(&rules, "*.ext%d\nbuild%d/\n", i, i)
	}
	tree := newTree(b, map[string]string{".gitignore": rules.String()})
	syntheticTree(100_000, func(dir string, entries []ignore.Entry) {
		for _, entry := range entries {
			write(b, tree, dir+entry.Name, "")
		}
	})
	backdate(b, tree.root)
	b.Run("cold", func(b *testing.B) { benchmarkCold(b, tree.root) })
	b.Run("lateness", func(b *testing.B) { benchmarkLateness(b, tree.root) })
	b.Run("refresh", func(b *testing.B) {
		before := heapBytes()
		offered(b, tree, "")
		held := heapBytes() - before
		for b.Loop() {
			offered(b, tree, "")
		}
		b.ReportMetric(held/1e6, "index-MB")
	})
	if err := os.Remove(filepath.Join(tree.root, ".gitignore")); err != nil {
		b.Fatal(err)
	}
	b.Run("cold without rules", func(b *testing.B) { benchmarkCold(b, tree.root) })
}

// benchmarkCold times a new source until it offers a file of the last folders read.
func benchmarkCold(b *testing.B, root string) {
	for b.Loop() {
		f := NewFiles(root, FilesOptions{})
		ctx, cancel := context.WithCancel(b.Context())
		_ = f.Search(ctx, "quarledg", func(rows []Candidate) {
			if len(rows) > 0 && rows[0].Label == "quartz_ledger.go" {
				cancel()
			}
		})
		if ctx.Err() == nil {
			b.Fatal("not found")
		}
		cancel()
		f.Close()
	}
}

// benchmarkLateness reports how late another goroutine wakes during a build.
func benchmarkLateness(b *testing.B, root string) {
	var late []time.Duration
	for b.Loop() {
		f := NewFiles(root, FilesOptions{})
		for f.Start(); f.index.view().updating != nil; {
			began := time.Now()
			<-time.After(time.Millisecond)
			late = append(late, time.Since(began)-time.Millisecond)
		}
		f.Close()
	}
	slices.Sort(late)
	b.ReportMetric(late[len(late)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(late[len(late)*99/100].Seconds()*1000, "p99-ms")
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkExpandMegabyte(b *testing.B) {
	f := newTree(b, emptyFiles("main.go"))
	for name, unit := range map[string]string{"prose": "see @main.go or ask @ann at bob@example.com. ", "punctuation": "(@a,"} {
		b.Run(name, func(b *testing.B) {
			paste := strings.Repeat(unit, 1<<20/len(unit))
			for b.Loop() {
				f.Expand(paste)
			}
		})
	}
}

// BenchmarkTenfoldPaths indexes 10,000 and 100,000 files on disk, and searches as each key of a name is typed.
func BenchmarkTenfoldPaths(b *testing.B) {
	for i, name := range []string{"1x", "10x"} {
		b.Run(name, func(b *testing.B) {
			tree := newTree(b, nil)
			syntheticTree([]int{10_000, 100_000}[i], func(dir string, entries []ignore.Entry) {
				for _, entry := range entries {
					write(b, tree, dir+entry.Name, "")
				}
			})
			backdate(b, tree.root)
			b.ReportAllocs()
			for b.Loop() {
				const query = "quarledg"
				f := NewFiles(tree.root, FilesOptions{})
				var rows []Candidate
				for typed := range len(query) + 1 {
					rows = offered(b, f, query[:typed])
				}
				if f.Close(); len(rows) == 0 || rows[0].Label != "quartz_ledger.go" {
					b.Fatalf("offered %s", texts(rows))
				}
			}
		})
	}
}
