project('bag', 'c')

runtime = dependency('ingot')
ingot = find_program(runtime.get_variable('ingot'))

bag = custom_target('bag', input: 'bag.yaml', output: ['bag.o', 'bag.h'], depfile: 'bag.d',
  command: [ingot, 'compile', '@INPUT@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@'])

executable('main', 'main.c', bag, dependencies: runtime)
