"""Builds the extension, which needs only the runtime's header: each model's library holds a runtime."""

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "ingot._native",
            ["native.c"],
            [".."],
            depends=["../runtime/ingot.h"],
            extra_compile_args=["-std=c23"],
        )
    ]
)
