<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <RateController hz="1">
        <ComputePathToPose/>
      </RateController>
      <FollowPath/>
    </Sequence>
  </BehaviorTree>
</root>
