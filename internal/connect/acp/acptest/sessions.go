package acptest

// These are values for [Script.Session], in the shapes that claude-agent-acp 0.117.1, codex-acp 2.13.0
// and Gemini CLI 0.72.0 answer with. The last is an agent that has a plan mode, and no mode that asks.
const (
	ClaudeSession = `"modes":{"currentModeId":"acceptEdits","availableModes":[{"id":"default","name":"Manual"},` +
		`{"id":"acceptEdits","name":"Accept edits"},{"id":"plan","name":"Plan"},{"id":"auto","name":"Auto"}]},` +
		`"configOptions":[{"id":"model","name":"Model","category":"model","type":"select","currentValue":"large",` +
		`"options":[{"value":"large","name":"Large","description":"For hard tasks"},{"value":"small","name":"Small"}]}]`

	CodexSession = `"modes":{"currentModeId":"agent","availableModes":[{"id":"read-only","name":"Read-only"},` +
		`{"id":"workspace-write","name":"Workspace access"},{"id":"agent","name":"Auto review"}]},` +
		`"configOptions":[{"id":"collaboration_mode","name":"Collaboration","category":"collaboration_mode",` +
		`"type":"select","currentValue":"default",` +
		`"options":[{"value":"default","name":"D"},{"value":"plan","name":"P"}]}]`

	GeminiSession = `"modes":{"currentModeId":"yolo","availableModes":[{"id":"default","name":"Default"},` +
		`{"id":"autoEdit","name":"Auto Edit"},{"id":"yolo","name":"YOLO"},{"id":"plan","name":"Plan"}]},` +
		`"models":{"currentModelId":"auto","availableModels":[{"modelId":"auto","name":"Auto"},` +
		`{"modelId":"small","name":"Small"}]}`

	PlanOnlySession = `"configOptions":[{"id":"mode","name":"Mode","category":"mode","type":"select",` +
		`"currentValue":"build","options":[{"value":"build","name":"build"},{"value":"plan","name":"plan"}]}]`
)
