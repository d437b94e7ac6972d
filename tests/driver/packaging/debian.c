/* The Debian package. */
#include "tests/support/examples.h"

TEST(the_installed_package_builds_a_static_executable) {
    if (!file_exists("/etc/debian_version")) skip();
    shell(0, "cpack --config \"$BUILD/CPackConfig.cmake\" -B .");
    const char *dependencies = shell(0, "dpkg-deb -f ingot_*.deb Depends");
    assert_contains(dependencies, "libllvm");
    assert_contains(dependencies, "libyajl-dev");

    /* A root of its own, whose empty database knows none of the dependencies. */
    shell(0, "mkdir -p root/var/lib/dpkg && PATH=$PATH:/usr/sbin:/sbin dpkg --root=\"$PWD/root\" "
             "--log=dpkg.log --force-depends --force-not-root --install ingot_*.deb");
    shell(0, "ls root/usr/share/man/man1/ingot.1* root/usr/share/bash-completion/completions/ingot");

    copy_example("bag");
    write_text("noisy-cc", "#!/bin/sh\necho \"$@\"; exec cc \"$@\"\n");
    assert_contains(shell(0, "chmod +x noisy-cc && root/usr/bin/ingot build bag.yaml --cc ./noisy-cc"),
                    "/root/usr/bin/../lib/libingot_rt.a");
    assert_contains(shell(1, "ldd bag"), "not a dynamic executable");
    assert_results(shell(0, "./bag --inputs ids.json"), BAG_RESULTS);
}
