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
	// Files of these kinds hold secrets among ordinary settings, so reading one does not ask.
	settingsExtensions = []string{".tfvars", ".tfvars.json", ".tfstate", ".dockercfg", ".my.cnf", ".s3cfg", ".boto"}
	settingsStems      = []string{"secret", "secrets", "credentials", "auth", "local.settings"}
	dataExtensions     = []string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".properties", ".txt", ".conf"}
)

// IsFile reports whether a path is named like a file of credentials, or lies
// in a folder of them. Case is ignored, as some file systems ignore it.
func IsFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return IsEnvFile(name) || slices.Contains(secretNames, name) ||
		slices.Contains(secretExtensions, filepath.Ext(name)) || inSecretFolder(path)
}

func inSecretFolder(path string) bool {
	for part := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(path)), "/") {
		if slices.Contains(secretFolders, part) {
			return true
		}
	}
	return false
}

// IsEnvFile reports whether a path is a .env file, other than a sample of one.
func IsEnvFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return (strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")) &&
		!slices.Contains(sampleExtensions, filepath.Ext(name))
}

// holdsSecrets reports whether the values in a file are worth knowing.
func holdsSecrets(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return IsFile(path) || listsVariables(name) || mayBeOrdinary(path) ||
		slices.ContainsFunc(settingsExtensions, func(end string) bool { return strings.HasSuffix(name, end) })
}

// mayBeOrdinary reports whether a file has a name such as auth.json, which translations and manifests have too.
func mayBeOrdinary(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	extension := filepath.Ext(name)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, extension), ".")
	return slices.Contains(settingsStems, stem) && slices.Contains(dataExtensions, extension) && !IsFile(path)
}

// listsVariables reports whether a file is a .env file, or one of the same form under another name.
func listsVariables(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	isSample := func(end string) bool { return strings.HasSuffix(name, end[1:]) }
	isVariant := func(start string) bool { return strings.HasPrefix(name, start) }
	variants := []string{".env-", ".env_", ".envrc", ".dev.vars", ".flaskenv", ".secrets"}
	return IsEnvFile(name) ||
		slices.ContainsFunc(variants, isVariant) && !slices.ContainsFunc(sampleExtensions, isSample)
}
