package e2e

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../../..")

type manualPage struct{ links, linksInTables, anchors []string }

// readManualPage names anchors as GitHub does.
func readManualPage(t *testing.T, name string) (page manualPage) {
	t.Helper()
	source, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	punctuation, seen := regexp.MustCompile(`[^\pL\pN _-]`), map[string]int{}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
			if node.Parent().Kind() == tables.KindTableCell {
				page.linksInTables = append(page.linksInTables, string(node.Destination))
			}
		case *ast.Heading:
			anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor += "-" + strconv.Itoa(seen[anchor]-1)
			}
			page.anchors = append(page.anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return page
}

func manualPages(t *testing.T) []string {
	t.Helper()
	names, err := fs.Glob(repository, "docs/*.md")
	if len(names) == 0 {
		t.Fatalf("there are no pages (%v)", err)
	}
	return names
}

func TestEveryLinkOfTheManualResolves(t *testing.T) {
	for _, name := range append(manualPages(t), "README.md") {
		for _, link := range readManualPage(t, name).links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			} else if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if address.Fragment != "" && !slices.Contains(readManualPage(t, target).anchors, address.Fragment) {
				t.Errorf("%s links to %s, and there is no such heading", name, link)
			}
		}
	}
}

func TestEveryPageOfTheManualIsInTheReadmesTable(t *testing.T) {
	listed := readManualPage(t, "README.md").linksInTables
	for _, name := range manualPages(t) {
		if !slices.Contains(listed, name) {
			t.Errorf("README.md does not list %s", name)
		}
	}
}
