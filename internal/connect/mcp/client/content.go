package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/text/textfile"
)

// resultText adds the structured result unless one of the texts is JSON, which by custom is the same.
func resultText(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, contentText(content))
	}
	if result.StructuredContent != nil && !slices.ContainsFunc(parts, func(part string) bool { return json.Valid([]byte(part)) }) {
		structured, _ := json.Marshal(result.StructuredContent) // it came from JSON
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n")
}

// contentText describes what is not text, so that nobody takes it for absent.
func contentText(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return notShown("An image", c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return notShown("A sound", c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return fmt.Sprintf("[A link to the resource %s: %s]", c.URI, strings.TrimSpace(cmp.Or(c.Title, c.Name)+". "+c.Description))
	case *mcp.EmbeddedResource:
		if c.Resource != nil {
			return fmt.Sprintf("[The resource %s]\n%s", c.Resource.URI, resourceText(c.Resource))
		}
	}
	return "[Content of a kind that cannot be shown]"
}

func resourceText(resource *mcp.ResourceContents) string {
	if len(resource.Blob) == 0 {
		return resource.Text
	}
	if text, encoding := textfile.Decode(resource.Blob); encoding != textfile.Binary && isTextual(resource.MIMEType) {
		return textfile.WithNote(text, encoding.Note())
	}
	return notShown("A file", resource.MIMEType, resource.Blob)
}

func isTextual(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

func notShown(what, mediaType string, data []byte) string {
	return fmt.Sprintf("[%s (%s, %d bytes), which cannot be shown as text]", what, cmp.Or(mediaType, "of no stated type"), len(data))
}
