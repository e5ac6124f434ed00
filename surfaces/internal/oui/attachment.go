package oui

import (
	"fmt"
	"slices"
	"strings"
)

// MaxAttachments is the most ids that one param may list.
const MaxAttachments = 20

const maxSchemaDepth = 32

// An AttachmentInput is a param that takes attachment ids.
type AttachmentInput struct {
	Param      string
	AsText     bool
	MediaTypes []string
}

// Accepts reports whether the input takes a file of this media type.
func (in AttachmentInput) Accepts(mediaType string) bool {
	essence, _, _ := strings.Cut(mediaType, ";")
	essence = strings.ToLower(strings.TrimFunc(essence, isSpace))
	return len(in.MediaTypes) == 0 || slices.ContainsFunc(in.MediaTypes, func(entry string) bool {
		entry = strings.ToLower(entry)
		if family, ok := strings.CutSuffix(entry, "/*"); ok {
			return strings.HasPrefix(essence, family+"/")
		}
		return entry == essence
	})
}

// IsAttachmentID reports whether v has the form of an attachment's id.
func IsAttachmentID(v Value) bool {
	id, _ := v.(string)
	return 8 <= len(id) && len(id) <= 64 && !strings.ContainsFunc(id, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// AttachmentInputs lists the attachment inputs that are where they may be: a
// top-level property, or the items of one.
func AttachmentInputs(schema *Object) []AttachmentInput {
	var inputs []AttachmentInput
	for name, property := range schema.Object("properties").All() {
		node := AsObject(property)
		if isAttachmentList(node) {
			node = node.Object("items")
		}
		if isAttachment(node) {
			asText := node.Object("x-oui-attachment").Text("as") == "text"
			inputs = append(inputs, AttachmentInput{Param: name, AsText: asText, MediaTypes: mediaTypes(node)})
		}
	}
	return inputs
}

// MisplacedAttachments lists the paths of all other attachment inputs.
func MisplacedAttachments(schema *Object) []string {
	found := misplaced{}
	found.inside(schema, "", 0, "properties")
	for name, property := range schema.Object("properties").All() {
		if node := AsObject(property); isAttachmentList(node) {
			found.inside(node, name, 1, "items")
			found.inside(node.Object("items"), name+"[]", 2, "")
		} else {
			found.inside(node, name, 1, "")
		}
	}
	return found
}

type misplaced []string

func (m *misplaced) node(v Value, path string, depth int) {
	node := AsObject(v)
	if node == nil || depth > maxSchemaDepth {
		return
	}
	if isAttachment(node) {
		*m = append(*m, path)
	}
	m.inside(node, path, depth, "")
}

// inside visits the subschemas of node, but not those under the keyword except.
func (m *misplaced) inside(node *Object, path string, depth int, except string) {
	if except != "properties" {
		for name, child := range node.Object("properties").All() {
			m.node(child, path+"."+name, depth+1)
		}
	}
	if except != "items" {
		m.node(node.Get("items"), path+"[]", depth+1)
	}
	for _, key := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		for i, child := range node.List(key) {
			m.node(child, fmt.Sprintf("%s.%s[%d]", path, key, i), depth+1)
		}
	}
	for _, key := range []string{"additionalProperties", "not", "if", "then", "else", "contains"} {
		m.node(node.Get(key), path+"."+key, depth+1)
	}
	for _, key := range []string{"patternProperties", "$defs", "definitions"} {
		for name, child := range node.Object(key).All() {
			m.node(child, path+"."+key+"."+name, depth+1)
		}
	}
}

func isAttachment(schema *Object) bool { return schema.Text("format") == "oui-attachment" }

func isAttachmentList(schema *Object) bool {
	return !isAttachment(schema) && schema.Text("type") == "array" && isAttachment(schema.Object("items"))
}

func mediaTypes(schema *Object) []string {
	var types []string
	for _, entry := range schema.Object("x-oui-attachment").List("mediaTypes") {
		if text, ok := entry.(string); ok {
			types = append(types, text)
		}
	}
	return types
}
