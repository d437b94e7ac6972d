INGOT := $(shell pkg-config --variable=ingot ingot)
LDLIBS := $(shell pkg-config --libs ingot)

main: main.o bag.o
main.o: bag.o # which brings bag.h

%.o: %.yaml $(INGOT)
	$(INGOT) compile $< -o $@ --depfile $*.d

-include bag.d
