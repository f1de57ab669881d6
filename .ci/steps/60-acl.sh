for version in 20.08 24.11; do
    sh kernels/acl_neon/make-sysroot.sh "$version"
    optest run --backend acl_neon --option "version=$version" --json "$work/acl-$version.json"
    # The manifest lets the adapter decline cases, so see that no operator has dropped out whole.
    python - "$work/acl-$version.json" "$version" <<'END'
import json, sys
cases = json.load(open(sys.argv[1]))["cases"]
idle = {c["op"] for c in cases} - {c["op"] for c in cases if c["outcome"] == "pass"}
lacking = {"hashtable_lookup", "rms_norm"}
lacking |= {"batch_matmul", "gelu"} if sys.argv[2] == "20.08" else set()
assert idle == lacking, idle ^ lacking
END
done
optest skiplist check --backend acl_neon --require-reason
