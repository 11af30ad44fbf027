// What `test/run` hands to the test.

function required(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set. Start this test with test/run.`);
  return value;
}

export const inputs = {
  binary: required("OSDC_LINT"),
  chromium: required("CHROMIUM"),
  codeServerPrefix: required("CODE_SERVER_PREFIX"),
  scratch: required("SCRATCH"),
  vsix: required("VSIX"),
};
