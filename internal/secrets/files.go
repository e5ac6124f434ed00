// Package secrets recognises credentials, so that they stay on this machine.
package secrets

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	secretNames = []string{
		".envrc", ".netrc", "_netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", ".htpasswd",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "credentials.json",
	}
	secretExtensions = []string{".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore"}
	secretFolders    = []string{".ssh", ".gnupg", ".aws", ".kube"}
	sampleExtensions = []string{".example", ".sample", ".template", ".dist"}
)

// IsFile reports whether a path is named like a file of credentials, or lies
// in a folder of them. Case is ignored, as some file systems ignore it.
func IsFile(path string) bool {
	parts := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	name := parts[len(parts)-1]
	return IsEnvFile(name) ||
		slices.Contains(secretNames, name) ||
		slices.Contains(secretExtensions, filepath.Ext(name)) ||
		slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(secretFolders, part) })
}

// IsEnvFile reports whether a path is a .env file, other than a sample of one.
func IsEnvFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return (strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")) &&
		!slices.Contains(sampleExtensions, filepath.Ext(name))
}
