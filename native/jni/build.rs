//! How the library is linked on Linux.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-env-changed=SERAC_SYSROOT");
    if var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os != "linux") {
        return;
    }
    // The library stays loaded once its class loader is collected: its threads and its thread-local
    // destructors may still run.
    let mut arguments = vec!["-Wl,-z,nodelete".to_owned()];
    // Linking against an older glibc lets the library load on older systems too.
    if let Ok(root) = var("SERAC_SYSROOT") {
        arguments.extend([
            format!("--sysroot={root}"),
            format!("-B{root}/usr/lib64"),
            format!("-L{root}/usr/lib64"),
            "-Wl,-z,defs".to_owned(),
        ]);
    }
    for argument in arguments {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
}
